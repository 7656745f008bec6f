package dev.idempotent.messaging;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.Channel;
import dev.idempotent.Idempotent;
import dev.idempotent.servers.LocalProcess;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;

/** Listeners for three brokers. A message is its own key, and its first word says how its first run goes. */
@SpringBootApplication(proxyBeanMethods = false)
public class Consumers {

    static final Map<String, Integer> RUNS = new ConcurrentHashMap<>();

    public static void main(String[] arguments) {
        SpringApplication.run(Consumers.class, arguments);
    }

    @Bean
    Declarables queues() {
        return new Declarables(new Queue("auto"), new Queue("manual"));
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<Object, Object> manual(ConsumerFactory<Object, Object> consumers) {
        ConcurrentKafkaListenerContainerFactory<Object, Object> factory =
                new ConcurrentKafkaListenerContainerFactory<>();
        factory.setConsumerFactory(consumers);
        factory.getContainerProperties().setAckMode(ContainerProperties.AckMode.MANUAL_IMMEDIATE);
        return factory;
    }

    /** Returns whether the listener should turn the message down. */
    static boolean handle(String message) {
        boolean first = RUNS.merge(message, 1, Integer::sum) == 1;
        if (Boolean.getBoolean("hang")) {
            System.out.println("handling " + message);
            new CompletableFuture<>().join();
        }
        Assert.state(!(first && message.startsWith("throw")), "fails at first");
        return first && message.startsWith("nack");
    }

    @Component
    public static class Listeners {

        @Idempotent(key = "#record.value()")
        @KafkaListener(topics = "auto", groupId = "auto")
        public void kafka(ConsumerRecord<String, String> record) {
            handle(record.value());
        }

        @Idempotent(key = "#message")
        @KafkaListener(topics = "manual", groupId = "manual", containerFactory = "manual")
        public void kafkaManual(String message, @Header("kafka_offset") long offset, Acknowledgment acknowledgment) {
            if (handle(message)) {
                acknowledgment.nack(Duration.ZERO);
            } else {
                acknowledgment.acknowledge();
            }
        }

        /** Has a channel, but does not acknowledge: a second acknowledgement would close it. */
        @Idempotent(key = "#message.payload")
        @RabbitListener(queues = "auto")
        public void rabbit(org.springframework.messaging.Message<String> message, Channel channel) {
            handle(message.getPayload());
        }

        @Idempotent(key = "#message")
        @RabbitListener(queues = "manual", ackMode = "MANUAL")
        public void rabbitManual(String message, Channel channel, @Header("amqp_deliveryTag") long tag)
                throws IOException {
            if (handle(message)) {
                channel.basicNack(tag, false, true);
            } else if (message.startsWith("late") && RUNS.get(message) == 1) {
                var unused = CompletableFuture.runAsync(
                        () -> LocalProcess.unchecked(() -> {
                            channel.basicNack(tag, false, true);
                            return tag;
                        }),
                        CompletableFuture.delayedExecutor(100, MILLISECONDS));
            } else {
                channel.basicAck(tag, false);
            }
        }

        @Idempotent(key = "#message.text")
        @JmsListener(destination = "auto")
        public void jms(TextMessage message) throws JMSException {
            handle(message.getText());
        }
    }
}
