package dev.idempotent;

import dev.idempotent.engine.RunningCall;

/** The guarded call that is running on this thread. */
public interface IdempotentContext {

    /**
     * Returns the innermost guarded call on this thread.
     *
     * @throws IllegalStateException outside a guarded method
     */
    static IdempotentContext current() {
        RunningCall call = RunningCall.current();
        if (call == null) {
            throw new IllegalStateException("No @Idempotent method is running on this thread."
                    + " A call on 'this' is not intercepted: call the method through its bean.");
        }
        return call;
    }

    /**
     * Returns a key to send to a gateway or another service. It is the same on every retry of this call and reveals
     * neither key nor caller. A call that has no key gets a random one.
     */
    String downstreamKey();

    /**
     * Returns a number greater than that of every earlier holder of this lock. A resource that refuses lower numbers
     * than it has seen is safe from a holder that was paused past its lease.
     *
     * @throws IllegalStateException unless the call holds a {@code LOCK}
     */
    long fencingNumber();

    /** Declares that this call did nothing, so that a retry runs, whatever the method returns or throws. */
    void release();
}
