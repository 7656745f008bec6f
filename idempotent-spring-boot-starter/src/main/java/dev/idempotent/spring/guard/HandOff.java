package dev.idempotent.spring.guard;

import dev.idempotent.engine.RunningCall;
import dev.idempotent.spring.result.Results.Outcome;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A kind of return value whose work may go on after the method has returned. */
public interface HandOff {

    /** The work is over when the method returns. */
    HandOff NONE = (returned, running) -> null;

    /** Returns the work's outcome, or null if that is simply the returned value. */
    @Nullable CompletableFuture<Outcome> outcomeOf(@Nullable Object returned, RunningCall running);

    /** Returns what the first caller gets, given a stage that completes once the outcome is recorded. */
    default @Nullable Object handBack(@Nullable Object returned, CompletableFuture<Outcome> recorded) {
        return returned;
    }

    /** Returns what a duplicate gets for a stored value. */
    default @Nullable Object replayed(@Nullable Object value) {
        return value;
    }
}
