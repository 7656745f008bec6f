package dev.idempotent;

import org.jspecify.annotations.Nullable;

/** A call was refused, and its method did not run. */
public final class IdempotencyException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final Refusal refusal;
    private final @Nullable String recordId;
    private final @Nullable String customMessage;

    /** Creates a refusal that concerns no record. */
    public IdempotencyException(Refusal refusal, String reason) {
        this(refusal, reason, null, null, null);
    }

    /** Creates a refusal. The reason reaches logs, so it must hold neither the key nor the caller. */
    public IdempotencyException(
            Refusal refusal,
            String reason,
            @Nullable String recordId,
            @Nullable String customMessage,
            @Nullable Throwable cause) {
        super(refusal.code() + ": " + reason + (recordId == null ? "" : " (record " + recordId + ")"), cause);
        this.refusal = refusal;
        this.recordId = recordId;
        this.customMessage = customMessage;
    }

    /** Returns why the call was refused. */
    public Refusal refusal() {
        return refusal;
    }

    /** Returns the refusal's code, such as {@code in-progress}. */
    public String code() {
        return refusal.code();
    }

    /** Returns the id that {@link IdempotentTemplate#find(String)} takes, if the call got as far as having one. */
    public @Nullable String recordId() {
        return recordId;
    }

    /** Returns the operation's own {@link Idempotent#message() message}, if it has one. */
    public @Nullable String customMessage() {
        return customMessage;
    }
}
