package dev.idempotent.spring.aop;

import dev.idempotent.engine.Call;
import dev.idempotent.engine.Hasher;
import dev.idempotent.engine.Policy;
import dev.idempotent.spring.guard.Body;
import dev.idempotent.spring.guard.Engines;
import dev.idempotent.spring.guard.Guard;
import dev.idempotent.spring.guard.Guarded;
import dev.idempotent.spring.key.Calls;
import dev.idempotent.spring.key.DataDigest;
import dev.idempotent.spring.key.Origin;
import dev.idempotent.spring.key.Origins;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.result.Json;
import dev.idempotent.spring.result.Results;
import dev.idempotent.spring.result.ValueResults;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns an intercepted call into one that the guard can run. */
public final class Invocations {

    private final Engines engines;
    private final Calls calls;
    private final Origins origins;
    private final Json json;
    private final Exchange.Source exchanges;

    /** Creates the adapter. */
    public Invocations(Engines engines, Calls calls, Origins origins, Json json, Exchange.Source exchanges) {
        this.engines = engines;
        this.calls = calls;
        this.origins = origins;
        this.json = json;
        this.exchanges = exchanges;
    }

    @Nullable Object invoke(Operation operation, @Nullable Object[] arguments, Body body) throws Throwable {
        Exchange exchange = exchanges.of(operation);
        if (exchange == null) {
            return Guard.run(describe(operation, arguments, origins.current(), null), body);
        }
        return exchange.during(
                () -> Guard.run(describe(operation, arguments, origins.of(exchange.request()), exchange), body));
    }

    private Guarded describe(
            Operation operation, @Nullable Object[] arguments, Origin origin, @Nullable Exchange exchange) {
        String name = operation.name() != null
                ? operation.name()
                : exchange != null ? exchange.operationName() : operation.signature();
        Policy policy = operation.policy();
        Object request = origin.request() == null ? null : origin.request().nativeRequest();
        Supplier<Hasher> payload = exchange == null || operation.declaresFingerprint()
                ? () -> DataDigest.of(operation.payload().of(arguments, request))
                : exchange::payload;
        Call call = operation.key() == null
                ? calls.withoutKey(name, policy, origin, payload)
                : calls.withKey(name, policy, origin, operation.key().evaluateOrNull(arguments, request), payload);
        Results results = exchange != null ? exchange : ValueResults.of(json, operation.resultType(), name, policy);
        return new Guarded(
                engines.get(policy.store()),
                policy,
                call,
                operation.transaction(),
                results,
                value -> operation.reportsFailure().test(arguments, value));
    }
}
