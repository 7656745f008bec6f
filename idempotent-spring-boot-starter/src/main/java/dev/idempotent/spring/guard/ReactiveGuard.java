package dev.idempotent.spring.guard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.idempotent.IdempotentContext;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Commit;
import dev.idempotent.engine.Decision;
import dev.idempotent.engine.Ending;
import dev.idempotent.engine.Execution;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.engine.Waiter;
import dev.idempotent.spring.result.Results;
import dev.idempotent.spring.result.Results.Outcome;
import dev.idempotent.spring.result.StoredResult;
import dev.idempotent.spring.result.ValueResults;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Carries out the engine's decision for a method that returns a {@code Mono} or a {@code Flux}, without blocking. */
public final class ReactiveGuard {

    /** A longer Flux is passed on but not stored. */
    private static final int MAX_ELEMENTS = 10_000;

    private static final Executor ELASTIC = task -> Schedulers.boundedElastic().schedule(task);

    private final Guarded guarded;
    private final boolean many;
    private final Body body;
    private final Executor storeThread;

    /** A subscriber that was free to block must not go on from the store's I/O thread. */
    private final Executor callerThread = Schedulers.isInNonBlockingThread() ? Runnable::run : ELASTIC;

    private ReactiveGuard(Guarded guarded, boolean many, Body body) {
        this.guarded = guarded;
        this.many = many;
        this.body = body;
        this.storeThread = guarded.engine().blocks() ? ELASTIC : Runnable::run;
    }

    /** Returns the guarded work of one subscription. */
    public static Flux<Object> run(Guarded guarded, boolean many, Body body) {
        ReactiveGuard guard = new ReactiveGuard(guarded, many, body);
        Call call = guarded.call();
        return call == null
                ? guard.work(RunningCall.enter(guarded.policy(), null, 0, null))
                : guard.decideAndCarryOut(call);
    }

    /** Whoever takes the decision first, the subscriber or its cancellation, must see to it. */
    private Flux<Object> decideAndCarryOut(Call call) {
        Waiter waiter = guarded.engine().waiter(call);
        AtomicBoolean taken = new AtomicBoolean();
        CompletableFuture<Decision> decided = tryUntilDecided(waiter, taken)
                .whenCompleteAsync(
                        (decision, failure) -> {
                            waiter.close();
                            guarded.decided().accept(failure == null ? Monitor.outcomeOf(decision) : "error");
                        },
                        callerThread);
        return Mono.fromFuture(decided, true)
                .flatMapMany(decision -> taken.getAndSet(true) ? Flux.empty() : carryOut(call, decision))
                .doOnCancel(() -> {
                    if (!taken.getAndSet(true)) {
                        var unused = decided.thenAcceptAsync(ReactiveGuard::releaseUnused, storeThread);
                    }
                });
    }

    private static void releaseUnused(Decision decision) {
        if (decision instanceof Decision.Run run) {
            var unused = run.execution().end(Ending.FAILED, Results.Answer.MISSING.bytes());
        }
    }

    private CompletableFuture<Decision> tryUntilDecided(Waiter waiter, AtomicBoolean cancelled) {
        return completedFuture(false)
                .thenComposeAsync(unused -> waiter.begin(), storeThread)
                .thenCompose(decision -> decision instanceof Decision.Refuse refuse && refuse.busy()
                        ? waiter.next()
                                .thenCompose(again -> again && !cancelled.get()
                                        ? tryUntilDecided(waiter, cancelled)
                                        : completedFuture(decision))
                        : completedFuture(decision));
    }

    private Flux<Object> carryOut(Call call, Decision decision) {
        if (decision instanceof Decision.Run run) {
            return execute(run.execution());
        }
        if (decision instanceof Decision.Replay replay) {
            Object value = guarded.results().replay(call, StoredResult.read(replay.result()));
            return value == null ? Flux.empty() : many ? Flux.fromIterable((Iterable<?>) value) : Flux.just(value);
        }
        if (decision instanceof Decision.Unguarded) {
            return work(RunningCall.enter(call.policy(), call.id(), 0, null));
        }
        throw ((Decision.Refuse) decision).toException(call);
    }

    private Flux<Object> execute(Execution execution) {
        RunningCall running = RunningCall.enter(guarded.policy(), execution.id(), execution.fence(), null);
        Settlement settlement = new Settlement(guarded, execution, running, null, storeThread);
        AtomicBoolean settled = new AtomicBoolean();
        Function<Outcome, Mono<Object>> settle = outcome -> Mono.deferContextual(
                context -> settled.getAndSet(true) ? Mono.empty() : settle(settlement, outcome, context));
        List<Object> emitted = new ArrayList<>(1);
        AtomicBoolean started = new AtomicBoolean();

        Flux<Object> work = work(running).doOnNext(element -> {
            started.set(many);
            if (emitted.size() <= MAX_ELEMENTS) {
                emitted.add(element);
            }
        });
        // A Mono's value is held back until it is recorded. A Flux flows, and only its completion is held back.
        return (many ? work : work.thenMany(Flux.empty()))
                .onErrorResume(failure -> {
                    if (started.get()) {
                        running.mayHaveTakenEffect();
                    }
                    return settle.apply(new Outcome(null, failure)).then(Mono.error(failure));
                })
                .concatWith(Mono.defer(() -> {
                    Object value = many
                            ? (emitted.size() > MAX_ELEMENTS ? Outcome.NOT_KEPT : emitted)
                            : emitted.isEmpty() ? null : emitted.get(0);
                    return settle.apply(new Outcome(value, null)).then(Mono.justOrEmpty(many ? null : value));
                }))
                .doOnCancel(() -> {
                    // A client that stops reading a stream has had its answer. Anybody else has cut the work short.
                    Outcome outcome = started.get() && !(guarded.results() instanceof ValueResults)
                            ? new Outcome(Outcome.NOT_KEPT, null)
                            : new Outcome(null, new CancellationException());
                    if (!settled.getAndSet(true)) {
                        var unused = settlement.settle(outcome);
                    }
                });
    }

    /** Inside a reactive transaction, the ending waits for its commit or rollback. */
    private Mono<Object> settle(Settlement settlement, Outcome outcome, ContextView context) {
        TransactionContext transaction = context.getOrDefault(TransactionContext.class, null);
        if (transaction == null
                || !transaction.isActualTransactionActive()
                || transaction.isCurrentTransactionReadOnly()
                || transaction.getSynchronizations() == null
                || !guarded.transaction().takesPartInCallers()) {
            return after(settlement.settle(outcome));
        }
        Function<Commit, CompletableFuture<?>> end = settlement.settleAfterTransaction(outcome);
        new TransactionSynchronizationManager(transaction).registerSynchronization(new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCompletion(int status) {
                return after(end.apply(
                                status == STATUS_COMMITTED
                                        ? Commit.COMMITTED
                                        : status == STATUS_ROLLED_BACK ? Commit.ROLLED_BACK : Commit.IN_DOUBT))
                        .then();
            }
        });
        return Mono.empty();
    }

    private Mono<Object> after(CompletableFuture<?> recorded) {
        return recorded.isDone()
                ? Mono.empty()
                : Mono.fromFuture(recorded.thenRunAsync(() -> {}, callerThread), true)
                        .cast(Object.class);
    }

    /** Calls the method, whose context is the thread's while it assembles its publisher, and Reactor's after that. */
    private Flux<Object> work(RunningCall running) {
        try {
            Object publisher = body.proceed();
            return publisher == null
                    ? Flux.empty()
                    : Flux.<Object>from((Publisher<?>) publisher)
                            .contextWrite(context -> context.put(IdempotentContext.class, running));
        } catch (Throwable failure) {
            return Flux.error(failure);
        } finally {
            running.exit();
        }
    }
}
