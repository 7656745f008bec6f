package dev.idempotent.spring.guard;

import dev.idempotent.Idempotent;
import dev.idempotent.engine.Decision;
import java.util.function.Consumer;

/** Counts and traces calls. It is told neither keys nor callers. */
@FunctionalInterface
public interface Monitor {

    /** Does nothing. */
    Monitor NONE = (operation, mode) -> outcome -> {};

    /** Notes that a call has arrived, and returns what to tell, once, of how it was decided. */
    Consumer<String> arrived(String operation, Idempotent.Mode mode);

    /** Returns what a decision is counted as. */
    static String outcomeOf(Decision decision) {
        return decision instanceof Decision.Refuse refuse
                ? refuse.refusal().code()
                : decision instanceof Decision.Replay ? "replayed" : "executed";
    }
}
