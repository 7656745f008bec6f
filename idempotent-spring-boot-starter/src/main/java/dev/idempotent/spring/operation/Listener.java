package dev.idempotent.spring.operation;

import static java.util.Objects.requireNonNull;

import dev.idempotent.Refusal;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.function.SingletonSupplier;

/** A Kafka, RabbitMQ or JMS listener. Brokers are known by their names, so none of their libraries has to be there. */
final class Listener implements Trigger {

    private static final String RABBIT = "org.springframework.amqp.rabbit.annotation.RabbitListener";
    private static final String KAFKA = "org.springframework.kafka.annotation.KafkaListener";
    private static final String JMS = "org.springframework.jms.annotation.JmsListener";

    private static final Set<String> BATCHES =
            Set.of("java.util.Collection", "org.apache.kafka.clients.consumer.ConsumerRecords");

    private final List<MethodParameter> parameters;
    private final Acknowledgments acknowledgments;

    private Listener(
            Method method, MergedAnnotation<?> annotation, BeanFactory beans, UnaryOperator<String> placeholders) {
        parameters = IntStream.range(0, method.getParameterCount())
                .mapToObj(i -> new MethodParameter(method, i))
                .toList();
        String broker = annotation.getType().getName();
        String batch =
                placeholders.apply(annotation.getValue("batch", String.class).orElse(""));
        if (batch.isEmpty()
                ? !broker.equals(JMS) && parameters.stream().anyMatch(Listener::isBatch)
                : Boolean.parseBoolean(batch)) {
            throw new SetupException(
                    "It receives a batch, whose messages need a key each.",
                    "Call IdempotentTemplate for each message. If the list is one message, say batch = \"false\".");
        }
        acknowledgments = new Acknowledgments(
                parameters,
                SingletonSupplier.of(() -> broker.equals(RABBIT) && isManual(annotation, beans, placeholders)));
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
                .filter(i -> !Messages.isHeader(parameters.get(i)))
                .toArray();
        return (arguments, request) -> IntStream.of(payloads)
                .mapToObj(i -> Messages.payload(arguments[i]))
                .toArray();
    }

    @Override
    public Delivery deliver(@Nullable Object[] arguments, Consumer<RecordId> forget) {
        return new Delivery(EnumSet.of(Refusal.DUPLICATE, Refusal.RESULT_UNAVAILABLE)) {
            private boolean over;
            private boolean rejected;

            {
                acknowledgments.watch(arguments, this::reject);
            }

            @Override
            public synchronized void ended() {
                over = true;
                if (running() == null) {
                    acknowledgments.acknowledge(arguments);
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
        return !Messages.isHeader(parameter) && ByName.isOneOf(parameter.getParameterType(), BATCHES);
    }
}
