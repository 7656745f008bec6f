package dev.idempotent.spring.guard;

import dev.idempotent.IdempotencyException;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Policy;
import dev.idempotent.spring.operation.Demarcation;
import dev.idempotent.spring.result.Results;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Prepares calls for the guards, whichever interface they come through. */
public record Guards(Engines engines, Monitor monitor) {

    /** Identifies a call. One that is refused for its key is counted here. */
    public Guarded prepare(
            String name,
            Policy policy,
            Supplier<@Nullable Call> identify,
            Demarcation transaction,
            Results results,
            Predicate<@Nullable Object> reportsFailure) {
        Consumer<String> decided = monitor.arrived(name, policy.mode());
        Call call;
        try {
            call = identify.get();
        } catch (RuntimeException e) {
            decided.accept(e instanceof IdempotencyException refusal ? refusal.code() : "error");
            throw e;
        }
        if (call == null) {
            decided.accept("executed");
        }
        return new Guarded(engines.get(policy.store()), policy, call, transaction, results, reportsFailure, decided);
    }
}
