package dev.idempotent.spring.operation;

import static dev.idempotent.spring.operation.ByName.call;
import static dev.idempotent.spring.operation.ByName.is;

import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** The forms in which a listener is handed a message. */
final class Messages {

    static final String SPRING = "org.springframework.messaging.Message";
    static final String AMQP = "org.springframework.amqp.core.Message";

    private static final String HEADER = "org.springframework.messaging.handler.annotation.Header";

    private Messages() {}

    /** Returns the payload, which alone stays the same when a message is delivered again. */
    static @Nullable Object payload(@Nullable Object argument) {
        if (is(argument, "org.apache.kafka.clients.consumer.ConsumerRecord")) {
            return call(argument, "value");
        }
        if (is(argument, SPRING)) {
            return call(argument, "getPayload");
        }
        if (is(argument, AMQP)) {
            return call(argument, "getBody");
        }
        if (is(argument, "jakarta.jms.Message")) {
            return is(argument, "jakarta.jms.StreamMessage") ? null : call(argument, "getBody", Object.class);
        }
        return argument;
    }

    /** Returns whether the parameter takes a header, or all of them. */
    static boolean isHeader(MethodParameter parameter) {
        return header(parameter).isPresent()
                || MergedAnnotations.from(parameter.getParameterAnnotations()).isPresent(HEADER + "s")
                || parameter.getParameterType().getSimpleName().equals("MessageHeaders");
    }

    static boolean isHeader(MethodParameter parameter, String name) {
        return header(parameter).getValue("name").filter(name::equals).isPresent();
    }

    private static MergedAnnotation<?> header(MethodParameter parameter) {
        return MergedAnnotations.from(parameter.getParameterAnnotations()).get(HEADER);
    }
}
