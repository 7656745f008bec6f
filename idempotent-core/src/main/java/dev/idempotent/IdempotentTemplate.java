package dev.idempotent;

import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Does from code what {@link Idempotent} does for a method, and looks records up. */
public interface IdempotentTemplate {

    /**
     * Runs the work unless the call is a duplicate.
     *
     * @param type what a stored result is read back as
     * @throws IdempotencyException if the call is refused
     */
    default <T extends @Nullable Object, E extends Exception> T execute(
            IdempotentCall call, Class<T> type, Work<T, E> work) throws E {
        return execute(call, (Type) type, work);
    }

    /** Runs work that has a generic result: {@code new ParameterizedTypeReference<List<Order>>() {}.getType()}. */
    <T extends @Nullable Object, E extends Exception> T execute(IdempotentCall call, Type type, Work<T, E> work)
            throws E;

    /** Runs work that has no result. A duplicate of a finished {@code REPLAY} call returns without running. */
    default <E extends Exception> void execute(IdempotentCall call, Task<E> task) throws E {
        execute(call, Boolean.class, () -> {
            task.run();
            return true;
        });
    }

    /**
     * Looks up a record by what it was made from.
     *
     * @param caller the owner of the key, or null where the key is everybody's
     */
    Optional<IdempotentRecord> find(String name, @Nullable String caller, String key);

    /** Looks up a record by the id that logs and refusals show. */
    Optional<IdempotentRecord> find(String recordId);

    /** Removes a record, so that the next call with its key runs. Returns whether there was one. */
    boolean forget(String name, @Nullable String caller, String key);

    /** Removes a record by the id that logs and refusals show. Returns whether there was one. */
    boolean forget(String recordId);

    /** Work with a result. */
    @FunctionalInterface
    interface Work<T extends @Nullable Object, E extends Exception> {
        /** Does the work. */
        T run() throws E;
    }

    /** Work without a result. */
    @FunctionalInterface
    interface Task<E extends Exception> {
        /** Does the work. */
        void run() throws E;
    }
}
