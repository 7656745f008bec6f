package dev.idempotent.spring.result;

import dev.idempotent.engine.Call;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How one call's result gets into the store, and back out. */
public interface Results {

    /** Returns what the method should return to a duplicate, or throws the refusal that it should get. */
    @Nullable Object replay(Call call, StoredResult stored);

    /** Returns the answer that the caller gets for this outcome, once that is known. */
    CompletableFuture<Answer> capture(Outcome outcome);

    /** Returns the answer as far as it can be known now, for a transaction that is about to commit; or null. */
    @Nullable Answer preview(Outcome outcome);

    /** Takes the stage that records the answer, and returns the one that the method's caller must wait for. */
    default CompletableFuture<?> recording(CompletableFuture<?> recording) {
        return recording;
    }

    /** What a method returned or threw. */
    record Outcome(@Nullable Object value, @Nullable Throwable failure) {

        /** The value of a stream that was too long to keep, or was cut short. */
        public static final Object NOT_KEPT = new Object();
    }

    /**
     * What the caller gets.
     *
     * @param declined whether it tells the caller that nothing was done
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
    record Answer(byte[] bytes, boolean declined) {

        /** An answer that cannot be stored, or need not be. */
        public static final Answer MISSING = of(new StoredResult.Missing());

        /** Returns the answer that holds a result. */
        public static Answer of(StoredResult result) {
            return new Answer(result.toBytes(), false);
        }
    }
}
