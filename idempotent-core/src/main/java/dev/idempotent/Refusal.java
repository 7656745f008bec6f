package dev.idempotent;

import java.util.Locale;

/** Why a call was not run. */
public enum Refusal {
    /** The call has no key. */
    KEY_MISSING(400),
    /** The key is not 1 to 255 printable ASCII characters, or was sent twice with different values. */
    KEY_INVALID(400),
    /** The call has no token. */
    TOKEN_MISSING(400),
    /** A call with this key is running. */
    IN_PROGRESS(409),
    /** The token is spent, or the same call was made a moment ago. */
    DUPLICATE(409),
    /** The token has expired, was never issued, or is somebody else's. */
    TOKEN_INVALID(409),
    /** Nobody knows whether the first call took effect. */
    OUTCOME_UNKNOWN(409),
    /** The first call is done, but its result is not stored. */
    RESULT_UNAVAILABLE(409),
    /** The key was used with another payload, or by another caller. */
    PAYLOAD_MISMATCH(422),
    /** The caller asks for tokens too fast. */
    TOO_MANY_TOKENS(429),
    /** The store did not answer. */
    STORE_UNAVAILABLE(503);

    private final int status;
    private final String code = name().toLowerCase(Locale.ROOT).replace('_', '-');

    Refusal(int status) {
        this.status = status;
    }

    /** Returns the stable code that clients see, such as {@code in-progress}. */
    public String code() {
        return code;
    }

    /** Returns the HTTP status. */
    public int status() {
        return status;
    }
}
