package dev.idempotent.spring.web;

import dev.idempotent.spring.key.KeySettings;
import dev.idempotent.spring.result.StoredResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules for recording a response, and for giving it again. */
public final class Replays {

    /** The header that marks a replay. */
    public static final String HEADER = "Idempotent-Replayed";

    private static final Set<String> NEVER_STORED = Set.of(
            "set-cookie",
            "set-cookie2",
            "authorization",
            "proxy-authorization",
            "authentication-info",
            "proxy-authenticate",
            "connection",
            "keep-alive",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade",
            "content-length",
            "content-type",
            "date");

    private Replays() {}

    /** Returns whether a status tells the client that nothing was done. */
    public static boolean declines(int status) {
        return status == 429 || status == 503;
    }

    /** Returns the headers that the handler set or changed, less those that are never stored. */
    public static List<StoredResult.Header> storable(
            Map<String, List<String>> before, Map<String, List<String>> after, KeySettings settings) {
        List<StoredResult.Header> headers = new ArrayList<>();
        after.forEach((name, values) -> {
            if (!values.equals(before.get(name))
                    && !NEVER_STORED.contains(name.toLowerCase(Locale.ROOT))
                    && settings.credentialHeaders().stream().noneMatch(name::equalsIgnoreCase)) {
                values.forEach(value -> headers.add(new StoredResult.Header(name, value)));
            }
        });
        return headers;
    }

    /** Returns what a replay returns through the proxy, which accepts no null for a primitive. Nobody reads it. */
    public static @Nullable Object placeholder(Class<?> type) {
        return type.isPrimitive() && type != void.class
                ? java.lang.reflect.Array.get(java.lang.reflect.Array.newInstance(type, 1), 0)
                : null;
    }
}
