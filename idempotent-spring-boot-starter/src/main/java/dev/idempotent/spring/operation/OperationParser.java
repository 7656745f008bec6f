package dev.idempotent.spring.operation;

import dev.idempotent.Idempotent;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.engine.Policy;
import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.env.Environment;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.ClassUtils;
import org.springframework.validation.Errors;

/** Turns an annotation into an {@link Operation}, or says what is wrong with it. */
final class OperationParser {

    private static final String RESULT = "result";

    private final ConfigurableBeanFactory beans;
    private final Environment environment;
    private final TransactionAttributeSource transactions = new AnnotationTransactionAttributeSource(false);

    OperationParser(ConfigurableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    Operation parse(Idempotent annotation, Method method, Class<?> type) {
        String signature = Stream.of(method.getParameterTypes())
                .map(Class::getTypeName)
                .collect(Collectors.joining(",", type.getName() + "." + method.getName() + "(", ")"));
        try {
            Signatures.requireGuardable(method, type);
            Returns returns = Returns.of(method);
            Listener listener = Listener.of(method, type, beans, this::resolve);
            Schedule schedule = Schedule.of(method, this::resolve);
            boolean oncePerPeriod = schedule != null && annotation.key().isBlank() && annotation.mode() == Mode.REPLAY;
            Map<String, Integer> variables = variables(method, Spel.REQUEST);
            return requireKeyAndPayload(new Operation(
                    method,
                    signature,
                    annotation.name().isBlank() ? null : resolve(annotation.name()),
                    policy(annotation, listener != null, schedule != null && oncePerPeriod ? schedule.ttl() : null),
                    schedule != null && oncePerPeriod ? schedule.period() : key(annotation.key(), variables),
                    payload(annotation.fingerprint().strip(), method, variables, listener),
                    !annotation.fingerprint().isBlank(),
                    reportsFailure(annotation.releaseWhen(), method),
                    returns,
                    returns.resultType(GenericTypeResolver.resolveType(method.getGenericReturnType(), type)),
                    demarcation(method, type),
                    listener != null ? listener : schedule != null ? schedule : Trigger.CALLER));
        } catch (SetupException e) {
            throw new SetupException("@Idempotent on " + signature + ": " + e.problem(), e.remedy());
        }
    }

    private Operation.@Nullable Expression key(String text, Map<String, Integer> variables) {
        return text.isBlank() ? null : new Spel(text, variables, beans).asKey()::evaluateOrNull;
    }

    /** A listener has nobody to tell, and its container may drop a message that it refuses. It waits, and reruns. */
    private Policy policy(Idempotent annotation, boolean listens, @Nullable Duration defaultTtl) {
        boolean patient = listens && annotation.mode() != Mode.TOKEN;
        return new Policy(
                annotation.mode(),
                annotation.ttl().isBlank() ? defaultTtl : duration("ttl", annotation.ttl()),
                annotation.waitFor().isBlank()
                        ? (patient ? Policy.PATIENT : Duration.ZERO)
                        : duration("waitFor", annotation.waitFor()),
                annotation.required(),
                annotation.scope(),
                List.of(annotation.keepOn()),
                patient && annotation.onAbandoned() == Idempotent.OnAbandoned.DEFAULT
                        ? Idempotent.OnAbandoned.RERUN
                        : annotation.onAbandoned(),
                resolve(annotation.store()),
                annotation.message());
    }

    private Duration duration(String attribute, String text) {
        String resolved = resolve(text).strip();
        try {
            return DurationStyle.detectAndParse(resolved);
        } catch (IllegalArgumentException e) {
            throw new SetupException(
                    attribute + " is \"" + resolved + "\", which is not a duration.",
                    "Write it like 500ms, 2h or PT5M.",
                    e);
        }
    }

    private String resolve(String text) {
        try {
            return environment.resolveRequiredPlaceholders(text);
        } catch (IllegalArgumentException e) {
            throw new SetupException(
                    e.getMessage() + ".", "Define the property, or give the placeholder a default.", e);
        }
    }

    private static Operation requireKeyAndPayload(Operation operation) {
        if (operation.key() == null && operation.policy().mode() == Mode.LOCK) {
            throw new SetupException("A LOCK has no key.", "Say what to lock, as in key = \"#orderNo\".");
        }
        if (operation.key() == null
                && operation.trigger() instanceof Listener
                && operation.policy().mode() != Mode.DEBOUNCE) {
            throw new SetupException(
                    "A listener has no request to take a key from.",
                    "Say what identifies a message, as in key = \"#event.id\".");
        }
        if (operation.isHandler()
                && operation.policy().mode() == Mode.REPLAY
                && Signatures.isAnnotated(
                        operation.method(), "org.springframework.security.access.prepost.PostAuthorize")) {
            throw new SetupException(
                    "A replayed response has no return value for @PostAuthorize to check.",
                    "Use @PreAuthorize, or guard the service method that the handler calls.");
        }
        if (operation.comparesRequest() && Signatures.readsStream(operation.method())) {
            throw new SetupException(
                    "It reads a stream, which cannot be compared before it runs.",
                    "Declare what must be equal on a retry with fingerprint, or set that to \"none\".");
        }
        return operation;
    }

    private Operation.Expression payload(
            String fingerprint, Method method, Map<String, Integer> variables, @Nullable Listener listener) {
        if (fingerprint.equals("none")) {
            return (arguments, request) -> null;
        }
        if (!fingerprint.isEmpty()) {
            return new Spel(fingerprint, variables, beans).asFingerprint()::evaluate;
        }
        int[] data = Signatures.dataParameters(method);
        if (listener != null) {
            return listener.payload(data);
        }
        return data.length == method.getParameterCount()
                ? (arguments, request) -> arguments
                : (arguments, request) ->
                        IntStream.of(data).mapToObj(i -> arguments[i]).toArray();
    }

    private BiPredicate<@Nullable Object[], @Nullable Object> reportsFailure(String releaseWhen, Method method) {
        boolean own = !releaseWhen.isBlank();
        String text = own
                ? releaseWhen
                : Binder.get(environment)
                        .bind("idempotent.release-when", String.class)
                        .orElse("");
        ReleaseRule rule = text == null || text.isBlank()
                ? null
                : new ReleaseRule(new Spel(text, variables(method, RESULT), beans), own, method);
        return (arguments, result) -> hasErrors(arguments) || (rule != null && rule.matches(arguments, result));
    }

    /** Whether the method was handed a form that failed validation, or found fault with it. */
    private static boolean hasErrors(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Errors errors && errors.hasErrors()) {
                return true;
            }
        }
        return false;
    }

    private static Map<String, Integer> variables(Method method, String last) {
        Map<String, Integer> variables = new HashMap<>();
        @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        for (int i = 0; i < method.getParameterCount(); i++) {
            variables.put("p" + i, i);
            variables.put("a" + i, i);
        }
        for (int i = 0; names != null && i < names.length; i++) {
            variables.put(String.valueOf(names[i]), i);
        }
        variables.put(last, -1);
        return variables;
    }

    private Demarcation demarcation(Method method, Class<?> type) {
        TransactionAttribute attribute = transactions.getTransactionAttribute(method, type);
        return attribute == null
                ? Demarcation.NONE
                : new Demarcation(
                        ClassUtils.getQualifiedMethodName(method, type),
                        attribute.getPropagationBehavior(),
                        attribute.isReadOnly());
    }
}
