package dev.idempotent;

import java.time.Instant;

/** Issues the tokens that {@code TOKEN} methods spend. */
public interface IdempotentTokens {

    /**
     * Issues a token. If the caller is known, it works for that caller only.
     *
     * @throws IdempotencyException with {@code too-many-tokens} or {@code store-unavailable}
     */
    default Token issue() {
        return issue("");
    }

    /** Issues a token for methods that name a {@link Idempotent#store() store} of their own. */
    Token issue(String store);

    /** A token, and roughly when it expires: the store's clock decides. */
    record Token(String token, Instant expiresAt) {}
}
