package dev.idempotent.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;

/**
 * Notices when calls come so fast that putting callers to sleep, and waking them, costs more than their operations.
 * Threads then yield the processor to each other instead. At a lower rate a yield would hand it to unrelated work for a
 * whole time slice, and behind a backlog of full batches it would end long before the answer, so then nobody yields.
 */
final class Rush {

    private static final long OPERATIONS_A_SECOND = 50_000;
    private static final int BACKLOGGED_BATCH = Lane.BATCH_SIZE * 3 / 4;
    private static final int TURNS = 8;

    private final LongAdder operations = new LongAdder();
    private final LongAdder batches = new LongAdder();
    private long measuredAt;
    private volatile boolean on;

    Rush(long now) {
        measuredAt = now;
    }

    void countBatch(int size) {
        operations.add(size);
        batches.increment();
    }

    /** Called by the timer. */
    void measure(long now) {
        long sent = operations.sumThenReset();
        long backlog = batches.sumThenReset() * BACKLOGGED_BATCH;
        on = sent < backlog && sent * SECONDS.toNanos(1) > OPERATIONS_A_SECOND * (now - measuredAt);
        measuredAt = now;
    }

    /** Lets other callers have a few turns, by when the answer is usually there. */
    void lingerFor(Future<?> answer) {
        for (int turn = 0; turn < TURNS && on && !answer.isDone(); turn++) {
            giveWay();
        }
    }

    boolean isOn() {
        return on;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    static void giveWay() {
        Thread.yield();
    }
}
