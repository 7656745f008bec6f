package dev.idempotent.spring.guard;

import org.jspecify.annotations.Nullable;

/** The work that is guarded. */
@FunctionalInterface
public interface Body {

    /** Does the work. */
    @Nullable Object proceed() throws Throwable;

    /** Work that opens a transaction, and lets the guard step in once that has begun. */
    interface Transactional extends Body {

        /** Opens the transaction, and hands the rest of the work to the hook. */
        @Nullable Object proceed(Hook hook) throws Throwable;
    }

    /** The part of the guard that runs inside a transaction. */
    @FunctionalInterface
    interface Hook {

        /** Guards the rest of the work. */
        @Nullable Object around(Body rest) throws Throwable;
    }
}
