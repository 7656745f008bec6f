package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.idempotent.store.SetupException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a server. The script reports on its eviction policy and replicas when asked, so the checks cost
 * no round trip, and always concern the server that did the write.
 */
final class Inspection {

    static final byte NO_REPORT = '-';

    private static final long INTERVAL = SECONDS.toNanos(1);

    /** Longer than Sentinel takes to demote a primary whose replica it has promoted. */
    private static final long DEMOTION = SECONDS.toNanos(15);

    /** The link on which the script last ran. Any other may lead to a server that does not know it. */
    volatile @Nullable Link linkWithScript;

    /** Whether the server is a proxy for a cluster. */
    volatile boolean oneSlotPerScript;

    private final RedisSettings settings;
    private final byte reportLetter;
    private final Map<String, Long> lostReplicaAt = new HashMap<>();
    private final Set<String> hadReplica = new HashSet<>();
    private volatile long due = System.nanoTime();
    private volatile int replicas;
    private volatile boolean doubtful;

    Inspection(RedisSettings settings) {
        this.settings = settings;
        Integer configured = settings.minReplicas();
        this.replicas = configured == null ? 0 : configured;
        if (settings.allowEviction()) {
            reportLetter = configured == null ? (byte) 'R' : NO_REPORT;
        } else {
            reportLetter = (byte) (configured == null ? 'B' : 'E');
        }
    }

    /** Returns the letter that asks the script for a report, if one is due. */
    byte request(long now, boolean always) {
        return always || now - due >= 0 ? reportLetter : NO_REPORT;
    }

    void expire() {
        due = System.nanoTime();
    }

    /** Returns how many replicas a write was last known to need. */
    int replicas() {
        return replicas;
    }

    /** Returns whether the server may have been replaced without knowing it. */
    boolean doubtful() {
        return doubtful;
    }

    /** Takes in the report that was asked for, and returns how many replicas the writes beside it need. */
    synchronized int read(byte[] report) {
        long now = System.nanoTime();
        if (settings.minReplicas() == null) {
            String[] fields = new String(report, US_ASCII).split(" ", -1);
            boolean hasReplica = !fields[0].equals("0");
            doubtful = !fields[1].equals("0") && recentlyLostReplica(fields[2], hasReplica, now);
            replicas = hasReplica || doubtful ? 1 : 0;
        }
        due = doubtful ? now : now + INTERVAL;
        return replicas;
    }

    /** Under Sentinel, a replica that goes away may have been promoted. The old primary's writes are then doomed. */
    private boolean recentlyLostReplica(String server, boolean hasReplica, long now) {
        if (hasReplica) {
            hadReplica.add(server);
            lostReplicaAt.remove(server);
            return false;
        }
        return hadReplica.contains(server) && now - lostReplicaAt.computeIfAbsent(server, unused -> now) < DEMOTION;
    }

    /** Returns the set-up fault behind an error message, if there is one. */
    static @Nullable SetupException fault(String error) {
        Matcher evicts = Pattern.compile("EVICTS ([\\w-]+)").matcher(error);
        if (evicts.find()) {
            return new SetupException(
                    "Redis has maxmemory-policy " + evicts.group(1)
                            + ", so when it is full it drops records, and their calls would run again.",
                    "Set maxmemory-policy to noeviction, or accept the risk with idempotent.redis.allow-eviction=true.");
        }
        if (error.contains("NOPERM") || error.contains("can't run this command") || error.contains("ACL failure")) {
            return new SetupException(
                    "Redis denies the store a command: " + error,
                    "Allow its user @read, @write, @scripting, INFO, TIME and WAIT on the keys idempotent:*.");
        }
        return null;
    }
}
