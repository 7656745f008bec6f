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

    /** Refuse the call. */
    record Refuse(
            Refusal refusal, Obstacle obstacle, @Nullable Throwable cause) implements Decision {

        static Refuse with(Refusal refusal) {
            return new Refuse(refusal, Obstacle.NONE, null);
        }

        /** Returns whether waiting may change the answer. */
        public boolean busy() {
            return obstacle != Obstacle.NONE;
        }

        /** Returns the exception to throw. */
        public IdempotencyException toException(Call call) {
            return call.refuse(refusal, "was not run", cause);
        }
    }

    /** What a refused call could wait for. */
    enum Obstacle {
        NONE,
        /** Another call, which holds a lease. */
        LEASE,
        /** Another call, whose transaction holds the record. */
        TRANSACTION,
        /** The store. */
        OUTAGE
    }
}
