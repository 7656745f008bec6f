package dev.idempotent.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.idempotent.Idempotent.Mode;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Attempt.Option;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.Status;
import dev.idempotent.store.StoreException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A claim that was won. Its lease is renewed until its ending is in the store, however many tries that takes. */
public final class Execution {

    private static final Logger log = LoggerFactory.getLogger(Execution.class);
    private static final byte[] NO_RESULT = {};
    private static final long RETRY_PAUSE = MILLISECONDS.toNanos(200);

    private final Engine engine;
    private final Call call;
    private final Attempt attempt;
    private final long fence;
    private final AtomicBoolean lost = new AtomicBoolean();

    private volatile long renewalDue;
    private volatile CompletableFuture<?> renewal = completedFuture(true);
    private volatile @Nullable Backlog backlog;

    private volatile boolean claimed = true;
    private volatile boolean leased;
    private volatile boolean ended;

    private Execution(Engine engine, Call call, Attempt attempt, long fence) {
        this.engine = engine;
        this.call = call;
        this.attempt = attempt;
        this.fence = fence;
    }

    static Execution start(Engine engine, Call call, Attempt attempt, long fence) {
        Execution execution = new Execution(engine, call, attempt, fence);
        // A spent token has no lease, and a transaction keeps its own rows to itself.
        if (call.policy().mode() != Mode.TOKEN && !execution.joined()) {
            execution.startLease();
        }
        return execution;
    }

    /** Returns the record's id. */
    public RecordId id() {
        return call.id();
    }

    /** Returns the fencing number, which only a lock has. */
    public long fence() {
        return fence;
    }

    /** Returns whether the record is being written in the application's transaction. */
    public boolean joined() {
        return attempt.wants(Option.JOIN);
    }

    /**
     * Records the ending. The stage never fails, and completes after one try; further tries are made in the background.
     *
     * @param result empty if there is none to store
     */
    public CompletableFuture<?> end(Ending ending, byte[] result) {
        ended = true;
        if (ending == Ending.UNKNOWN) {
            engine.alarms().unknown(call, true);
        }
        return record(
                ending,
                result,
                engine.keeper().now() + attempt.lease().plus(attempt.ttl()).toNanos());
    }

    /** Writes the ending in the transaction that holds the claim. If this fails, that transaction must not commit. */
    public CompletableFuture<?> endInTransaction(Ending ending, byte[] result) {
        return write(ending, result);
    }

    /** Returns the execution that carries on under a lease, after the transaction that held the claim has committed. */
    public Execution afterTransaction() {
        return start(engine, call, outsideTransaction(Set.of()), fence);
    }

    /**
     * Keeps duplicates out while the transaction that holds the claim rolls back. The stage never fails, and completes
     * after that rollback.
     */
    public CompletableFuture<?> beforeRollback() {
        return engine.take(call, outsideTransaction(Set.of(Option.NEXT))).exceptionally(failure -> Status.BUSY);
    }

    /**
     * Returns the execution that carries on after a rollback took the claim with it. It claims the record again, however
     * many tries that takes.
     */
    public Execution afterRollback() {
        Execution again = new Execution(engine, call, outsideTransaction(Set.of()), fence);
        again.claimed = false;

        return again;
    }

    /** Claims the record again now, for work that is still going on. */
    public void reclaim() {
        startLease();
        renewalDue = engine.keeper().now();
        renewal = renew(renewalDue);
        renewal.join();
    }

    private Attempt outsideTransaction(Set<Option> options) {
        return new Attempt(id(), attempt.owner(), attempt.fingerprint(), attempt.lease(), attempt.ttl(), options);
    }

    /** Lets this instance's waiters look again, after a transaction has settled the record. */
    public void wakeWaiters() {
        engine.waiters().wake(id());
    }

    private void startLease() {
        renewalDue = engine.keeper().now() + attempt.lease().toNanos() / 3;
        leased = true;
        engine.keeper().add(this);
    }

    private CompletableFuture<?> record(Ending ending, byte[] result, long giveUp) {
        if (ending == Ending.UNKNOWN) {
            leased = false;
        }
        return write(ending, result).handle((owned, failure) -> {
            long now = engine.keeper().now();
            if (failure != null && now - giveUp < 0) {
                backlog = new Backlog(ending, result, now + RETRY_PAUSE, giveUp);
                engine.keeper().add(this);
                return false;
            }
            leased = false;
            engine.keeper().remove(this);
            if (failure != null) {
                log.error("Gave up recording the ending of {} (record {})", call.operation(), id(), failure);
            } else if (!owned && storesResult(ending)) {
                lose();
            }
            wakeWaiters();
            return true;
        });
    }

    private boolean storesResult(Ending ending) {
        return ending == Ending.DONE && call.policy().mode() != Mode.LOCK;
    }

    private CompletableFuture<Boolean> write(Ending ending, byte[] result) {
        if (!claimed && ending != Ending.FAILED) {
            return claimAgain().thenCompose(won -> won ? write(ending, result) : completedFuture(false));
        }
        if (call.policy().mode() == Mode.TOKEN && ending != Ending.FAILED) {
            return completedFuture(true);
        }
        if (ending == Ending.UNKNOWN) {
            return engine.ask(keys -> keys.renew(attempt.lapsed()));
        }
        if (storesResult(ending)) {
            byte[] stored = result.length > engine.maxResultSize() ? NO_RESULT : result;
            return engine.ask(keys -> keys.complete(attempt, stored));
        }
        return engine.free(call, attempt);
    }

    /** Called by the timer. */
    void tend(long now) {
        Backlog pending = backlog;
        if (pending != null && now - pending.due >= 0) {
            backlog = null;
            var unused = record(pending.ending, pending.result, pending.giveUp);
        }
        if (leased && now - renewalDue >= 0 && renewal.isDone()) {
            renewal = renew(now);
        }
    }

    private CompletableFuture<Boolean> renew(long now) {
        return (claimed ? engine.ask(keys -> keys.renew(attempt)) : claimAgain())
                .handle((owned, failure) -> renewed(now, owned));
    }

    /** Fails, to be tried again, while a transaction hides the record: it may be the one that is being rolled back. */
    private CompletableFuture<Boolean> claimAgain() {
        return engine.take(call, attempt).thenApply(status -> {
            if (status.equals(Status.BUSY)) {
                throw StoreException.notRun("A transaction holds the record", null);
            }
            claimed = status instanceof Status.Acquired;
            return claimed;
        });
    }

    private boolean renewed(long sent, @Nullable Boolean owned) {
        if (owned == null) {
            return false; // The next tick tries again.
        }
        renewalDue = sent + attempt.lease().toNanos() / 3;
        if (!owned) {
            leased = false;
            if (!ended) {
                lose();
            }
        }
        return owned;
    }

    private void lose() {
        if (lost.compareAndSet(false, true)) {
            engine.alarms().leaseLost(call);
        }
    }

    /** Cheaper than an identity hash, and keeps the order in which the timer visits executions repeatable. */
    @Override
    public int hashCode() {
        return id().hashCode();
    }

    /** An ending that the store has not taken yet. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Backlog(Ending ending, byte[] result, long due, long giveUp) {}
}
