package dev.idempotent;

import java.lang.reflect.Type;
import java.util.Optional;

/** What a store knows about one key. */
public interface IdempotentRecord {

    /** Returns the id that logs and refusals show. */
    String id();

    /** Returns how far the call got. */
    State state();

    /** Returns the stored result, or a handler's JSON body; empty if it is null or none is stored. */
    default <T> Optional<T> result(Class<T> type) {
        return result((Type) type).map(type::cast);
    }

    /** Returns the stored result as a generic type. */
    Optional<Object> result(Type type);

    /** How far a call got. A failed call leaves no record. */
    enum State {
        /** Its owner holds a live lease. */
        RUNNING,
        /** It took effect. */
        DONE,
        /** Nobody knows whether it took effect. */
        UNKNOWN
    }
}
