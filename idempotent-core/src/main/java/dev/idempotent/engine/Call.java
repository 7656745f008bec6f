package dev.idempotent.engine;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Refusal;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.RecordId;
import org.jspecify.annotations.Nullable;

/**
 * A call, reduced to what the engine needs.
 *
 * @param fingerprint the payload; under {@code TOKEN}, the caller
 */
public record Call(String operation, Policy policy, RecordId id, Fingerprint fingerprint) {

    /** Returns the exception that tells the caller of a refusal. */
    public IdempotencyException refuse(Refusal refusal, String reason, @Nullable Throwable cause) {
        return policy.refuse(refusal, operation + " " + reason, id.text(), cause);
    }
}
