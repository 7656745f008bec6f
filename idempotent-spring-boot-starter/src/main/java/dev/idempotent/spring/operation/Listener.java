package dev.idempotent.spring.operation;

import static java.util.Objects.requireNonNull;

import dev.idempotent.Refusal;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * A Kafka, RabbitMQ or JMS listener. What differs between the brokers is a few names, kept in the tables below, so
 * none of their libraries has to be there.
 */
final class Listener implements Trigger {

    private static final String RABBIT = "org.springframework.amqp.rabbit.annotation.RabbitListener";
    private static final String KAFKA = "org.springframework.kafka.annotation.KafkaListener";
    private static final String JMS = "org.springframework.jms.annotation.JmsListener";
    private static final String KAFKA_ACK = "org.springframework.kafka.support.Acknowledgment";
    private static final String CHANNEL = "com.rabbitmq.client.Channel";
    private static final String SPRING_MESSAGE = "org.springframework.messaging.Message";
    private static final String AMQP_MESSAGE = "org.springframework.amqp.core.Message";
    private static final String HEADER = "org.springframework.messaging.handler.annotation.Header";
    private static final String DELIVERY_TAG = "amqp_deliveryTag";
    private static final String ACK_HEADER = "kafka_acknowledgment";

    /** The means by which a listener turns a message down. */
    private static final Map<String, Set<String>> REJECTIONS = Map.of(
            KAFKA_ACK,
            Set.of("nack"),
            CHANNEL,
            Set.of("basicNack", "basicReject", "basicRecover"),
            "jakarta.jms.Session",
            Set.of("recover", "rollback"));

    /** How to get at the payload, which alone stays the same when a message is delivered again. */
    private static final Map<String, UnaryOperator<@Nullable Object>> PAYLOADS = Map.of(
            "org.apache.kafka.clients.consumer.ConsumerRecord",
            message -> call(message, "value"),
            SPRING_MESSAGE,
            message -> call(message, "getPayload"),
            AMQP_MESSAGE,
            message -> call(message, "getBody"),
            "jakarta.jms.Message",
            Listener::jmsBody);

    private static final Set<String> BATCHES =
            Set.of("java.util.Collection", "org.apache.kafka.clients.consumer.ConsumerRecords");

    private final MethodParameter[] parameters;
    private final Supplier<Boolean> acknowledgesByChannel;

    private Listener(
            Method method, MergedAnnotation<?> annotation, BeanFactory beans, UnaryOperator<String> placeholders) {
        parameters = IntStream.range(0, method.getParameterCount())
                .mapToObj(i -> new MethodParameter(method, i))
                .toArray(MethodParameter[]::new);
        String broker = annotation.getType().getName();
        String batch =
                placeholders.apply(annotation.getValue("batch", String.class).orElse(""));
        if (batch.isEmpty()
                ? !broker.equals(JMS) && Stream.of(parameters).anyMatch(Listener::isBatch)
                : Boolean.parseBoolean(batch)) {
            throw new SetupException(
                    "It receives a batch, whose messages need a key each.",
                    "Call IdempotentTemplate for each message. If the list is one message, say batch = \"false\".");
        }
        acknowledgesByChannel =
                SingletonSupplier.of(() -> broker.equals(RABBIT) && isManual(annotation, beans, placeholders));
    }

    /** Returns a method's listener, or null if it is none. */
    static @Nullable Listener of(Method method, Class<?> type, BeanFactory beans, UnaryOperator<String> placeholders) {
        boolean oneOfSeveral = Signatures.isAnnotated(method, KAFKA.replace("Listener", "Handler"))
                || Signatures.isAnnotated(method, RABBIT.replace("Listener", "Handler"));
        MergedAnnotations annotations =
                MergedAnnotations.from(oneOfSeveral ? type : method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        return Stream.of(KAFKA, RABBIT, JMS)
                .filter(annotations::isPresent)
                .findFirst()
                .map(name -> new Listener(method, annotations.get(name), beans, placeholders))
                .orElse(null);
    }

    /** Returns what must be equal in a redelivery. */
    Operation.Expression payload(int[] dataParameters) {
        int[] payloads = IntStream.of(dataParameters)
                .filter(i -> !isHeader(parameters[i]))
                .toArray();
        return (arguments, request) ->
                IntStream.of(payloads).mapToObj(i -> unwrap(arguments[i])).toArray();
    }

    @Override
    public Delivery deliver(@Nullable Object[] arguments, Consumer<RecordId> forget) {
        return new Delivery(EnumSet.of(Refusal.DUPLICATE, Refusal.RESULT_UNAVAILABLE)) {
            private boolean over;
            private boolean rejected;

            {
                Arrays.setAll(arguments, i -> watched(arguments[i], parameters[i].getParameterType(), this::reject));
            }

            @Override
            public synchronized void ended() {
                over = true;
                if (running() == null) {
                    acknowledge(arguments);
                } else {
                    forgetIfRejectedTooLate();
                }
            }

            /** A message may also be turned down from another thread, after its call has been recorded. */
            private synchronized void reject() {
                requireNonNull(running()).release();
                rejected = true;
                forgetIfRejectedTooLate();
            }

            private void forgetIfRejectedTooLate() {
                RunningCall running = requireNonNull(running());
                if (over && rejected && !running.judgedReleased()) {
                    rejected = false;
                    forget.accept(new RecordId(running.downstreamKey()));
                }
            }
        };
    }

    /** Acknowledges a skipped message, where the listener would have had to. */
    private void acknowledge(@Nullable Object[] arguments) {
        Object channel = null;
        Object tag = null;
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            Map<?, ?> headers = is(argument, SPRING_MESSAGE)
                    ? (Map<?, ?>) requireNonNull(call(argument, "getHeaders"))
                    : argument instanceof Map<?, ?> map && isHeader(parameters[i]) ? map : Map.of();
            Object kafka = is(argument, KAFKA_ACK) ? argument : headers.get(ACK_HEADER);
            if (kafka != null) {
                call(kafka, "acknowledge");
                return;
            }
            channel = is(argument, CHANNEL) ? argument : channel;
            tag = is(argument, AMQP_MESSAGE)
                    ? call(call(argument, "getMessageProperties"), "getDeliveryTag")
                    : isDeliveryTag(parameters[i])
                            ? argument
                            : headers.containsKey(DELIVERY_TAG) ? headers.get(DELIVERY_TAG) : tag;
        }
        if (channel != null && tag != null && acknowledgesByChannel.get()) {
            call(channel, "basicAck", tag, false);
        }
    }

    private static @Nullable Object watched(@Nullable Object argument, Class<?> type, Runnable onRejection) {
        if (is(argument, SPRING_MESSAGE) && type.isInterface()) {
            return Messages.withWatchedAcknowledgment(requireNonNull(argument), onRejection);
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

    private static boolean isManual(
            MergedAnnotation<?> annotation, BeanFactory beans, UnaryOperator<String> placeholders) {
        String mode = placeholders.apply(annotation.getString("ackMode"));
        String factory = placeholders.apply(annotation.getString("containerFactory"));
        return "MANUAL"
                .equalsIgnoreCase(
                        !mode.isEmpty()
                                ? mode
                                : String.valueOf(new DirectFieldAccessor(beans.getBean(
                                                factory.isEmpty() ? "rabbitListenerContainerFactory" : factory))
                                        .getPropertyValue("acknowledgeMode")));
    }

    private static boolean isBatch(MethodParameter parameter) {
        return !isHeader(parameter) && Signatures.isOneOf(parameter.getParameterType(), BATCHES);
    }

    private static boolean isHeader(MethodParameter parameter) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        return annotations.isPresent(HEADER)
                || annotations.isPresent(HEADER + "s")
                || parameter.getParameterType().getSimpleName().equals("MessageHeaders");
    }

    private static boolean isDeliveryTag(MethodParameter parameter) {
        return MergedAnnotations.from(parameter.getParameterAnnotations())
                .get(HEADER)
                .getValue("name")
                .filter(DELIVERY_TAG::equals)
                .isPresent();
    }

    private static @Nullable Object unwrap(@Nullable Object argument) {
        return PAYLOADS.keySet().stream()
                .filter(type -> is(argument, type))
                .findFirst()
                .map(PAYLOADS::get)
                .orElse(same -> same)
                .apply(argument);
    }

    private static @Nullable Object jmsBody(@Nullable Object message) {
        return is(message, "jakarta.jms.StreamMessage") ? null : call(message, "getBody", Object.class);
    }

    private static boolean is(@Nullable Object value, String type) {
        return value != null && Signatures.isOneOf(value.getClass(), Set.of(type));
    }

    private static @Nullable Object call(@Nullable Object target, String name, Object... values) {
        Method method = Stream.of(requireNonNull(target).getClass().getMethods())
                .filter(candidate -> candidate.getName().equals(name) && candidate.getParameterCount() == values.length)
                .findFirst()
                .orElseThrow();
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, target, values);
    }

    /** Loaded only if Spring Messaging is there. */
    private static final class Messages {
        static Object withWatchedAcknowledgment(Object argument, Runnable onRejection) {
            org.springframework.messaging.Message<?> message = (org.springframework.messaging.Message<?>) argument;
            Object acknowledgment = message.getHeaders().get(ACK_HEADER);
            return acknowledgment == null
                    ? message
                    : org.springframework.messaging.support.MessageBuilder.fromMessage(message)
                            .setHeader(
                                    ACK_HEADER,
                                    watched(
                                            acknowledgment,
                                            ClassUtils.resolveClassName(
                                                    KAFKA_ACK,
                                                    acknowledgment.getClass().getClassLoader()),
                                            onRejection))
                            .build();
        }
    }
}
