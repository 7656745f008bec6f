package dev.idempotent.spring.guard;

import dev.idempotent.engine.Call;
import dev.idempotent.engine.Engine;
import dev.idempotent.engine.Policy;
import dev.idempotent.spring.operation.Demarcation;
import dev.idempotent.spring.result.Results;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One call, with all that a guard needs to run it.
 *
 * @param call null if the call has no key, and runs with no record
 * @param reportsFailure whether a returned value says that nothing was done
 * @param decided told how the call was decided
 */
public record Guarded(
        Engine engine,
        Policy policy,
        @Nullable Call call,
        Demarcation transaction,
        Results results,
        Predicate<@Nullable Object> reportsFailure,
        Consumer<String> decided) {}
