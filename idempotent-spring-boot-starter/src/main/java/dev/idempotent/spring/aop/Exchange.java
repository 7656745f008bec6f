package dev.idempotent.spring.aop;

import dev.idempotent.engine.Hasher;
import dev.idempotent.spring.guard.Body;
import dev.idempotent.spring.key.Request;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.result.Results;
import org.jspecify.annotations.Nullable;

/** The HTTP exchange of an annotated handler. Its result is the response, not the return value. */
public interface Exchange extends Results {

    /** Returns the request. */
    Request request();

    /** Returns the HTTP method and the mapping pattern. */
    String operationName();

    /** Digests what the client sent. */
    Hasher payload();

    /** Runs the guarded handler, which may be called again afterwards by advice that retries. */
    @Nullable Object during(Body handler) throws Throwable;

    /** Finds the exchange that the calling thread is serving. */
    @FunctionalInterface
    interface Source {
        /** Returns null unless the operation is about to be called as that exchange's handler. */
        @Nullable Exchange of(Operation operation);
    }
}
