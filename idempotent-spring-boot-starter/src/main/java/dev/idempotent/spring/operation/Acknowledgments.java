package dev.idempotent.spring.operation;

import static dev.idempotent.spring.operation.ByName.call;
import static dev.idempotent.spring.operation.ByName.is;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodParameter;
import org.springframework.messaging.Message;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.util.ClassUtils;

/** The means by which a listener accepts a message or turns it down, found among its arguments. */
final class Acknowledgments {

    private static final String KAFKA = "org.springframework.kafka.support.Acknowledgment";
    private static final String KAFKA_HEADER = "kafka_acknowledgment";
    private static final String CHANNEL = "com.rabbitmq.client.Channel";
    private static final String DELIVERY_TAG = "amqp_deliveryTag";

    private static final Map<String, Set<String>> REJECTIONS = Map.ofEntries(
            Map.entry(KAFKA, Set.of("nack")),
            Map.entry(CHANNEL, Set.of("basicNack", "basicReject", "basicRecover")),
            Map.entry("jakarta.jms.Session", Set.of("recover", "rollback")));

    private final List<Parameter> parameters;
    private final Supplier<Boolean> byChannel;

    /** Takes whether the listener has to acknowledge on its RabbitMQ channel. */
    Acknowledgments(List<MethodParameter> parameters, Supplier<Boolean> byChannel) {
        this.byChannel = byChannel;
        this.parameters = parameters.stream()
                .map(parameter -> new Parameter(
                        parameter.getParameterType(),
                        Messages.isHeader(parameter),
                        Messages.isHeader(parameter, DELIVERY_TAG)))
                .toList();
    }

    /** Replaces arguments in place, with ones that report a rejection. */
    void watch(@Nullable Object[] arguments, Runnable onRejection) {
        Arrays.setAll(arguments, i -> watched(arguments[i], parameters.get(i).type, onRejection));
    }

    /** Acknowledges a skipped message, where the listener would have had to. */
    void acknowledge(@Nullable Object[] arguments) {
        Object channel = null;
        Object tag = null;
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            Map<?, ?> headers = is(argument, Messages.SPRING)
                    ? (Map<?, ?>) requireNonNull(call(argument, "getHeaders"))
                    : argument instanceof Map<?, ?> map && parameters.get(i).header ? map : Map.of();
            Object kafka = is(argument, KAFKA) ? argument : headers.get(KAFKA_HEADER);
            if (kafka != null) {
                call(kafka, "acknowledge");
                return;
            }
            if (is(argument, CHANNEL)) {
                channel = argument;
            } else if (is(argument, Messages.AMQP)) {
                tag = call(call(argument, "getMessageProperties"), "getDeliveryTag");
            } else if (parameters.get(i).deliveryTag) {
                tag = argument;
            } else if (headers.containsKey(DELIVERY_TAG)) {
                tag = headers.get(DELIVERY_TAG);
            }
        }
        if (channel != null && tag != null && byChannel.get()) {
            call(channel, "basicAck", tag, false);
        }
    }

    private static @Nullable Object watched(@Nullable Object argument, Class<?> type, Runnable onRejection) {
        if (is(argument, Messages.SPRING) && type.isInterface()) {
            return SpringMessaging.watched(requireNonNull(argument), onRejection);
        }
        Set<String> rejections = REJECTIONS.get(type.getName());
        if (argument == null || rejections == null) {
            return argument;
        }
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, values) -> {
            if (rejections.contains(method.getName())) {
                onRejection.run();
            }
            return AopUtils.invokeJoinpointUsingReflection(argument, method, values);
        });
    }

    private record Parameter(Class<?> type, boolean header, boolean deliveryTag) {}

    /** Loaded only if Spring Messaging is there. */
    private static final class SpringMessaging {

        static Object watched(Object argument, Runnable onRejection) {
            Message<?> message = (Message<?>) argument;
            Object kafka = message.getHeaders().get(KAFKA_HEADER);
            if (kafka == null) {
                return message;
            }
            Class<?> type = ClassUtils.resolveClassName(KAFKA, kafka.getClass().getClassLoader());
            return MessageBuilder.fromMessage(message)
                    .setHeader(KAFKA_HEADER, Acknowledgments.watched(kafka, type, onRejection))
                    .build();
        }
    }
}
