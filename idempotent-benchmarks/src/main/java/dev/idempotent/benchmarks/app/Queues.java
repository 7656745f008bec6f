package dev.idempotent.benchmarks.app;

import static java.util.Objects.requireNonNull;

import dev.idempotent.Idempotent;
import jakarta.jms.ConnectionFactory;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.stereotype.Component;

/** The same listener, unguarded and behind each guard, on a broker in this JVM. */
@Component
@EnableJms
@ConditionalOnProperty("queues")
public class Queues {

    private final Map<String, CompletableFuture<Boolean>> underWay = new ConcurrentHashMap<>();
    private final JmsTemplate jms;

    Queues(ConnectionFactory broker) {
        CachingConnectionFactory cached = new CachingConnectionFactory(broker);
        cached.setSessionCacheSize(16);
        jms = new JmsTemplate(cached);
    }

    @Bean
    static ConnectionFactory broker() throws Exception {
        new EmbeddedActiveMQ()
                .setConfiguration(new ConfigurationImpl()
                        .setPersistenceEnabled(false)
                        .setSecurityEnabled(false)
                        .addAcceptorConfiguration("vm", "vm://0"))
                .start();
        return new ActiveMQConnectionFactory("vm://0");
    }

    @Bean
    static DefaultJmsListenerContainerFactory jmsListenerContainerFactory(ConnectionFactory broker) {
        DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
        factory.setConnectionFactory(broker);
        factory.setConcurrency("16-16");
        return factory;
    }

    /** Sends a message, and waits until its listener has it. */
    public void deliver(String queue, String key) {
        CompletableFuture<Boolean> received = new CompletableFuture<>();
        underWay.put(key, received);
        jms.convertAndSend(queue, key);
        received.join();
    }

    @JmsListener(destination = "unguarded")
    void unguarded(String key) {
        requireNonNull(underWay.remove(key)).complete(true);
    }

    @Floor
    @JmsListener(destination = "floor")
    void floorListener(String key) {
        unguarded(key);
    }

    @Idempotent(key = "#key")
    @JmsListener(destination = "idempotent")
    void idempotent(String key) {
        unguarded(key);
    }
}
