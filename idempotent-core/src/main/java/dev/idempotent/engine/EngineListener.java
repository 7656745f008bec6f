package dev.idempotent.engine;

import dev.idempotent.UnknownOutcomeEvent;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Hears what an engine sees, on threads that must not be held up. */
public interface EngineListener {

    /** Hears nothing. */
    EngineListener NONE = new EngineListener() {};

    /** A store operation is under way. */
    default void asked(CompletableFuture<?> answer, long sentAtNanos) {}

    /** A record's outcome has been found to be unknown. */
    default void unknown(UnknownOutcomeEvent event) {}

    /** Returns a listener that tells each of several. */
    static EngineListener all(List<EngineListener> listeners) {
        return listeners.size() == 1
                ? listeners.get(0)
                : new EngineListener() {
                    @Override
                    public void asked(CompletableFuture<?> answer, long sentAtNanos) {
                        listeners.forEach(listener -> listener.asked(answer, sentAtNanos));
                    }

                    @Override
                    public void unknown(UnknownOutcomeEvent event) {
                        listeners.forEach(listener -> listener.unknown(event));
                    }
                };
    }
}
