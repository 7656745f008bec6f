package dev.idempotent.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A way to run the script through one client library. Spring Data's own API is not enough, because WAIT counts only
 * the writes of the connection that it is sent on.
 */
interface Link extends AutoCloseable {

    /** Returns what is at the other end. */
    Reach reach();

    /**
     * Runs the calls in one round trip, and returns a reply for each.
     *
     * @param replicas how many replicas to wait for; zero sends no WAIT
     */
    List<CompletableFuture<Reply>> send(List<ScriptCall> calls, int replicas, Duration patience);

    @Override
    void close();

    /**
     * What a call returned.
     *
     * @param values one byte array for each command, then the server's report
     * @param replicas how many replicas have its writes
     */
    record Reply(List<?> values, long replicas) {}

    /** What is at the other end of a link. */
    enum Reach {
        /** One server with all the keys: a batch is one script. */
        SERVER,
        /** One node of a cluster: a script may touch one slot, so a batch is a pipeline. */
        NODE,
        /** Whichever node the client picks: commands go one by one, and nothing learnt holds for the next. */
        CLUSTER
    }
}
