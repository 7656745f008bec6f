package dev.idempotent;

import java.util.UUID;

/** Hidden values for server-rendered forms. A template finds this bean as {@code @idempotentForms}. */
public interface IdempotentForms {

    /** Returns a new key, for the field {@code idempotencyKey} of a {@code REPLAY} form. */
    default String key() {
        return UUID.randomUUID().toString();
    }

    /** Returns a new token for the field {@code token}. It works only for this caller or, failing that, this session. */
    String token();
}
