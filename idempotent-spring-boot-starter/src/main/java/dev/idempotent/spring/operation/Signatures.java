package dev.idempotent.spring.operation;

import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotations;

/** What a method's signature says about it. Types are matched by name, because most of their libraries are optional. */
final class Signatures {

    private static final Set<String> STREAMS =
            Set.of("java.io.InputStream", "java.io.Reader", "org.springframework.core.io.InputStreamResource");

    private static final Set<String> PLUMBING = Set.of(
            "java.io.OutputStream",
            "java.io.Writer",
            "java.security.Principal",
            "com.rabbitmq.client.Channel",
            "jakarta.jms.Session",
            "org.apache.kafka.clients.consumer.Consumer",
            "org.springframework.kafka.support.Acknowledgment",
            "org.springframework.kafka.listener.adapter.ConsumerRecordMetadata",
            "org.springframework.messaging.support.MessageHeaderAccessor",
            "org.springframework.web.server.ServerWebExchange",
            "org.springframework.http.HttpRequest",
            "jakarta.servlet.ServletRequest",
            "jakarta.servlet.ServletResponse",
            "jakarta.servlet.http.HttpSession",
            "org.springframework.ui.Model",
            "org.springframework.validation.Errors",
            "org.springframework.web.context.request.WebRequest");

    private static final Pattern REACTIVE_STREAM = Pattern.compile("<.*\\.(DataBuffer|PartEvent|Part)>");

    private Signatures() {}

    /** Refuses a method that a proxy cannot intercept. */
    static void requireGuardable(Method method, Class<?> type) {
        int modifiers = method.getModifiers();
        int obstacles = (modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL))
                | (type.getModifiers() & Modifier.FINAL);
        if (obstacles != 0) {
            throw new SetupException(
                    "The method or its class is " + Modifier.toString(obstacles) + ", so calls cannot be intercepted.",
                    "Remove that modifier.");
        }
    }

    static boolean isAnnotated(Method method, String annotation) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent(annotation);
    }

    static boolean isHandler(Method method) {
        return isAnnotated(method, "org.springframework.web.bind.annotation.RequestMapping");
    }

    static boolean readsStream(Method method) {
        return Stream.of(method.getParameters())
                        .anyMatch(parameter -> REACTIVE_STREAM
                                        .matcher(
                                                parameter.getParameterizedType().getTypeName())
                                        .find()
                                && MergedAnnotations.from(parameter)
                                        .isPresent("org.springframework.web.bind.annotation.RequestBody"))
                || Stream.of(method.getParameterTypes()).anyMatch(type -> ByName.isOneOf(type, STREAMS));
    }

    /** Returns the positions of the arguments that are data, and not a means of talking to the framework. */
    static int[] dataParameters(Method method) {
        Class<?>[] types = method.getParameterTypes();
        return IntStream.range(0, types.length)
                .filter(i ->
                        !ByName.isOneOf(types[i], PLUMBING) && !types[i].isAnnotationPresent(FunctionalInterface.class))
                .toArray();
    }
}
