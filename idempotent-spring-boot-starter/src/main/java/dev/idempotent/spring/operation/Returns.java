package dev.idempotent.spring.operation;

import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;

/** How a method delivers its result. */
public enum Returns {
    /** By returning it. */
    VALUE,
    FUTURE(
            "java.util.concurrent.CompletableFuture",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Future"),
    /** Through a type that Spring MVC carries out. */
    MVC_TASK(
            "java.util.concurrent.Callable",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask"),
    MONO("reactor.core.publisher.Mono"),
    FLUX("reactor.core.publisher.Flux", "org.reactivestreams.Publisher");

    private static final Pattern OTHER_LIBRARIES = Pattern.compile(
            "(io\\.reactivex|io\\.smallrye\\.mutiny|kotlinx\\.coroutines)\\..*|java\\.util\\.concurrent\\.Flow.*");

    @SuppressWarnings("ImmutableEnumChecker") // It is immutable.
    private final Set<String> types;

    Returns(String... types) {
        this.types = Set.of(types);
    }

    /** Returns a method's kind, and refuses one whose work could go on unseen. */
    static Returns of(Method method) {
        Class<?> type = method.getReturnType();
        if (Stream.of(method.getParameterTypes())
                .anyMatch(parameter -> parameter.getName().equals("kotlin.coroutines.Continuation"))) {
            throw new SetupException(
                    "It is a suspending function, whose end cannot be seen.",
                    "Return a Mono or a CompletableFuture instead.");
        }
        Returns kind = Stream.of(values())
                .filter(candidate -> candidate.types.contains(type.getName()))
                .findFirst()
                .orElse(VALUE);
        if (kind == VALUE
                && (OTHER_LIBRARIES.matcher(type.getName()).matches()
                        || Stream.of(values()).anyMatch(other -> ByName.isOneOf(type, other.types)))) {
            throw new SetupException(
                    "It returns a " + type.getName()
                            + ", whose work goes on unseen, and which a replay could not make.",
                    "Declare a Mono, a Flux or a CompletableFuture instead.");
        }
        if (kind == MVC_TASK && !Signatures.isHandler(method)) {
            throw new SetupException(
                    "It returns a " + type.getSimpleName() + ", which nothing but Spring MVC is known to carry out.",
                    "Guard the method that does the work.");
        }
        return kind;
    }

    /** Returns whether the work starts only on subscription. */
    public boolean isReactive() {
        return this == MONO || this == FLUX;
    }

    /** Returns the type of what is stored for a method with this return type. */
    Type resultType(Type returnType) {
        if (this == VALUE) {
            return returnType;
        }
        Type element =
                returnType instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        return this == FLUX
                ? ResolvableType.forClassWithGenerics(List.class, ResolvableType.forType(element))
                        .getType()
                : element;
    }
}
