package dev.idempotent.redis;

import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kinds of failure that call for different remedies. Clients wrap errors differently, but all keep the text. */
enum Trouble {
    SCRIPT_MISSING("NOSCRIPT"),
    /** A proxy in front of a cluster wants one slot for each script. */
    SLOTS_DIFFER("CROSSSLOT"),
    SLOT_MOVING("\\b(MOVED|ASK|TRYAGAIN|CLUSTERDOWN)\\b|non local key"),
    /** Asking again would get the same answer. */
    REFUSED("\\b(OOM|EVICTS|NOPERM|MISCONF|NOREPLICAS)\\b|format that|can't run this command|ACL failure"),
    /** The connection broke, or leads to a server that is no longer the primary, or not yet. */
    WRONG_SERVER("");

    private final Pattern text;

    Trouble(String text) {
        this.text = Pattern.compile(text);
    }

    static Trouble of(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        return Stream.of(values())
                .filter(trouble -> trouble.text.matcher(message).find())
                .findFirst()
                .orElseThrow();
    }
}
