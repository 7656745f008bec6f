package dev.idempotent.engine;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Refusal;
import org.jspecify.annotations.Nullable;

/** What an adapter must do with a call. */
public sealed interface Decision {

    /** Run the method, and end the execution however it turns out. */
    record Run(Execution execution) implements Decision {}

    /** Run the method with no claim of its own: it holds the lock already, or the store is down and may be skipped. */
    record Unguarded(long fence) implements Decision {}

    /** Answer with the first call's result. */
    @SuppressWarnings("ArrayRecordComponent") // Results can be large, and are never compared.
    record Replay(byte[] result) implements Decision {}

    /**
     * Refuse the call.
     *
     * @param busy whether another call is running, so that waiting may change the answer
     */
    record Refuse(Refusal refusal, boolean busy, @Nullable Throwable cause) implements Decision {

        static Refuse with(Refusal refusal) {
            return new Refuse(refusal, false, null);
        }

        /** Returns the exception to throw. */
        public IdempotencyException toException(Call call) {
            return call.refuse(refusal, "was not run", cause);
        }
    }
}
