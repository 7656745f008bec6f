package dev.idempotent.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.CompletableFuture;

/**
 * One call's tries. The adapter alternates a try and, while the answer is busy, {@link #next}, so that each
 * try runs on the thread and in the transaction of its choice.
 */
public final class Waiter implements AutoCloseable {

    private final Engine engine;
    private final Waiters waiters;
    private final Call call;

    private volatile CompletableFuture<Boolean> signal = new CompletableFuture<>();
    private volatile boolean inLine;
    private volatile long deadline;

    Waiter(Engine engine, Waiters waiters, Call call) {
        this.engine = engine;
        this.waiters = waiters;
        this.call = call;
    }

    /** Tries the call, outside any transaction. */
    public CompletableFuture<Decision> begin() {
        return begin(false, false);
    }

    /**
     * Tries the call, and blocks for the decision.
     *
     * @param mayJoin whether the method's writes belong to this thread's transaction
     */
    public Decision decide(boolean mayJoin) {
        return begin(mayJoin, true).join();
    }

    private CompletableFuture<Decision> begin(boolean mayJoin, boolean blocking) {
        if (inLine) {
            // Armed before the store is asked, so that an ending in between is not missed.
            signal = new CompletableFuture<>();
        }
        return engine.begin(call, inLine, mayJoin, blocking);
    }

    /** Completes with true when it is worth trying again, and with false when the call may wait no longer. */
    public CompletableFuture<Boolean> next() {
        long now = System.nanoTime();
        if (!inLine) {
            deadline = now + call.policy().waitFor().toNanos();
            inLine = deadline - now > 0
                    && waiters.join(call.id(), this, call.policy().isPatient());
        }
        long left = deadline - now;
        if (!inLine || left <= 0) {
            return completedFuture(false);
        }
        long pause =
                waiters.first(call.id()) == this ? Math.min(left, waiters.poll().toNanos()) : left;
        return signal.completeOnTimeout(true, pause, NANOSECONDS);
    }

    void dismiss() {
        deadline = System.nanoTime();
        wake();
    }

    void wake() {
        signal.complete(true);
    }

    /** Leaves the line. Call it as soon as the decision is final, before running the method. */
    @Override
    public void close() {
        if (inLine) {
            inLine = false;
            waiters.leave(call.id(), this);
        }
    }
}
