package dev.idempotent.spring.guard;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Decision;
import dev.idempotent.engine.Decision.Refuse;
import dev.idempotent.engine.Engine;
import dev.idempotent.engine.Execution;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.engine.Waiter;
import dev.idempotent.spring.result.Results;
import dev.idempotent.spring.result.StoredResult;
import dev.idempotent.store.KeyStore;
import dev.idempotent.store.RecordId;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Carries out the engine's decision on the calling thread. The annotation and the template both end up here. */
public final class Guard {

    private final Guarded guarded;
    private final HandOff handOff;
    private final Call call;
    private final Waiter waiter;
    private @Nullable IdempotencyException busyInTransaction;

    private Guard(Guarded guarded, HandOff handOff, Call call) {
        this.handOff = handOff;
        this.guarded = guarded;
        this.call = call;
        this.waiter = guarded.engine().waiter(call);
    }

    /** Runs the body, or answers in its place. */
    public static @Nullable Object run(Guarded guarded, HandOff handOff, Body body) throws Throwable {
        Call call = guarded.call();
        if (call == null) {
            return runWithoutClaim(guarded, null, 0, body);
        }
        Guard guard = new Guard(guarded, handOff, call);
        try (Waiter unused = guard.waiter) {
            return body instanceof Body.Transactional opening
                            && guarded.engine().canJoin(call.policy())
                            && guarded.transaction().opens()
                    ? guard.runInOwnTransaction(opening)
                    : guard.runHere(body);
        }
    }

    private @Nullable Object runHere(Body body) throws Throwable {
        TransactionScope enclosing = guarded.transaction().joins() ? TransactionScope.current() : null;
        Decision decision = decide(enclosing);
        while (decision instanceof Refuse refuse && worthWaiting(refuse, enclosing) && awaitTurn()) {
            decision = decide(enclosing);
        }
        return carryOut(decision, enclosing, guarded.transaction().name(), body);
    }

    /** A wait inside a transaction must not be for something that only the end of that transaction can bring. */
    private boolean worthWaiting(Refuse refuse, @Nullable TransactionScope enclosing) {
        KeyStore store = guarded.engine().store();
        if (enclosing != null && enclosing.held(call.id()) != null) {
            return false;
        }
        if (enclosing == null || !guarded.engine().canJoin(call.policy()) || !store.inTransaction()) {
            return refuse.busy();
        }
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        return switch (refuse.obstacle()) {
            case NONE, OUTAGE -> false;
            case LEASE -> !store.traits().contains(KeyStore.Trait.LOSERS_LOCK);
            case TRANSACTION ->
                !call.policy().isPatient()
                        || isolation == null
                        || isolation <= TransactionDefinition.ISOLATION_READ_COMMITTED;
        };
    }

    /** Claims inside the method's transaction, but waits outside it, holding neither a connection nor a snapshot. */
    @SuppressWarnings("ReferenceEquality") // The method's own calls may be refused too.
    private @Nullable Object runInOwnTransaction(Body.Transactional body) throws Throwable {
        while (true) {
            try {
                return body.proceed(rest -> {
                    TransactionScope own = TransactionScope.current();
                    Decision decision = decide(own);
                    if (decision instanceof Refuse refuse && refuse.busy()) {
                        busyInTransaction = refuse.toException(call);
                        throw busyInTransaction;
                    }
                    return carryOut(decision, own, null, rest);
                });
            } catch (IdempotencyException e) {
                if (e != busyInTransaction) {
                    throw e;
                }
                if (!awaitTurn()) {
                    guarded.decided().accept(e.code());
                    throw e;
                }
            }
        }
    }

    /** Asks the engine, unless this thread or its transaction holds the record already, and would wait for itself. */
    private Decision decide(@Nullable TransactionScope scope) {
        TransactionScope.Held held = scope == null ? null : scope.held(call.id());
        if (call.policy().mode() == Mode.LOCK) {
            RunningCall holder = RunningCall.holding(call.id());
            if (holder != null || held != null) {
                return new Decision.Unguarded(
                        holder != null
                                ? holder.fencingNumber()
                                : requireNonNull(held).fence());
            }
        }
        return held != null ? Engine.duplicate(call, held.status()) : waiter.decide(scope != null);
    }

    private boolean awaitTurn() throws ExecutionException {
        try {
            return waiter.next().get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private @Nullable Object carryOut(
            Decision decision, @Nullable TransactionScope scope, @Nullable String transactionName, Body body)
            throws Throwable {
        waiter.close();
        guarded.decided().accept(Monitor.outcomeOf(decision));
        if (decision instanceof Decision.Run run) {
            return execute(run.execution(), scope, transactionName, body);
        }
        if (decision instanceof Decision.Replay replay) {
            return handOff.replayed(guarded.results().replay(call, StoredResult.read(replay.result())));
        }
        if (decision instanceof Decision.Unguarded unguarded) {
            return runWithoutClaim(guarded, call.id(), unguarded.fence(), body);
        }
        throw ((Refuse) decision).toException(call);
    }

    private @Nullable Object execute(
            Execution execution, @Nullable TransactionScope scope, @Nullable String transactionName, Body body)
            throws Throwable {
        RunningCall running = RunningCall.enter(call.policy(), call.id(), execution.fence(), transactionName);
        Settlement settlement = new Settlement(guarded, execution, running, scope, Runnable::run);
        Object value;
        try {
            value = body.proceed();
        } catch (Throwable failure) {
            running.exit();
            guarded.engine().join(settlement.settle(new Results.Outcome(null, failure)));
            throw failure;
        }
        running.exit();
        CompletableFuture<Results.Outcome> later = handOff.outcomeOf(value, running);
        if (later != null) {
            return handOff.handBack(value, settlement.settleLater(later));
        }
        guarded.engine().join(settlement.settle(new Results.Outcome(value, null)));
        return value;
    }

    private static @Nullable Object runWithoutClaim(Guarded guarded, @Nullable RecordId id, long fence, Body body)
            throws Throwable {
        RunningCall running = RunningCall.enter(guarded.policy(), id, fence, null);
        try {
            return body.proceed();
        } finally {
            running.exit();
        }
    }
}
