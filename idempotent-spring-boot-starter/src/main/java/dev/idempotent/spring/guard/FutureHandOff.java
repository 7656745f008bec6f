package dev.idempotent.spring.guard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.idempotent.engine.RunningCall;
import dev.idempotent.spring.result.Results.Outcome;
import dev.idempotent.store.Daemons;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Futures. The caller gets one of its own, so that cancelling it or timing it out does not hide the work's end. */
public enum FutureHandOff implements HandOff {
    INSTANCE;

    private static final Executor THREADS = Daemons.unbounded("idempotent-future");

    @Override
    public @Nullable CompletableFuture<Outcome> outcomeOf(@Nullable Object returned, RunningCall running) {
        CompletableFuture<Outcome> outcome = new CompletableFuture<>();
        if (returned instanceof CompletionStage<?> stage) {
            stage.whenComplete((value, failure) -> outcome.complete(outcome(value, failure)));
        } else if (returned instanceof Future<?> future) {
            // A plain Future has no callback.
            Executor waiter = future.isDone() ? Runnable::run : THREADS;
            waiter.execute(() -> outcome.complete(await(future)));
        } else {
            return null;
        }
        return outcome;
    }

    @Override
    public CompletableFuture<?> handBack(@Nullable Object returned, CompletableFuture<Outcome> recorded) {
        // What the caller chains to the future must not run on, and perhaps block, the thread of the store.
        return recorded.thenComposeAsync(
                outcome ->
                        outcome.failure() == null ? completedFuture(outcome.value()) : failedFuture(outcome.failure()),
                recorded.isDone() ? Runnable::run : THREADS);
    }

    @Override
    public CompletableFuture<?> replayed(@Nullable Object value) {
        return completedFuture(value);
    }

    private static Outcome await(Future<?> future) {
        try {
            return outcome(future.get(), null);
        } catch (ExecutionException | InterruptedException | CancellationException e) {
            return outcome(null, e);
        }
    }

    private static Outcome outcome(@Nullable Object value, @Nullable Throwable failure) {
        boolean wrapped = (failure instanceof CompletionException || failure instanceof ExecutionException)
                && failure.getCause() != null;
        return new Outcome(value, wrapped ? requireNonNull(failure).getCause() : failure);
    }
}
