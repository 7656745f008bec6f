package dev.idempotent.store;

import org.jspecify.annotations.Nullable;

/** A store could not do what it was asked. Any other exception from a store counts as one that may have run. */
public final class StoreException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final boolean mayHaveRun;

    private StoreException(String message, @Nullable Throwable cause, boolean mayHaveRun) {
        super(message, cause);
        this.mayHaveRun = mayHaveRun;
    }

    /** The operation has had no effect, and never will. */
    public static StoreException notRun(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, false);
    }

    /** The operation may have taken effect, or may still. */
    public static StoreException inDoubt(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, true);
    }

    /** Returns whether the operation may have taken effect. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }
}
