package dev.idempotent.redis;

import dev.idempotent.store.Daemons;
import dev.idempotent.store.RecordId;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Listens for the script's announcements of ended records. It connects in the background, and keeps trying. */
final class Notices implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Notices.class);

    private final RedisConnectionFactory factory;
    private final Consumer<RecordId> listener;
    private final ScheduledExecutorService timer = Daemons.timer("idempotent-redis-notices");
    private volatile @Nullable RedisMessageListenerContainer container;

    Notices(RedisConnectionFactory factory, Consumer<RecordId> listener) {
        this.factory = factory;
        this.listener = listener;
        timer.execute(this::listen);
        Daemons.repeat(timer, Duration.ofSeconds(2), this::listen);
    }

    private void listen() {
        RedisMessageListenerContainer current = container;
        if (current != null && current.isListening()) {
            return;
        }
        stop();
        SimpleAsyncTaskExecutor subscriber = new SimpleAsyncTaskExecutor("idempotent-redis-subscriber");
        subscriber.setDaemon(true);
        current = new RedisMessageListenerContainer();
        current.setConnectionFactory(factory);
        current.setTaskExecutor(Runnable::run);
        current.setSubscriptionExecutor(subscriber);
        current.addMessageListener(
                (message, pattern) -> listener.accept(Records.id(message.getBody())),
                new ChannelTopic("idempotent:ended"));
        current.afterPropertiesSet();
        container = current;
        try {
            current.start();
        } catch (RuntimeException e) {
            log.debug("Cannot subscribe yet, so waiters poll", e);
        }
    }

    private void stop() {
        RedisMessageListenerContainer current = container;
        try {
            if (current != null) {
                current.destroy();
            }
        } catch (Exception e) {
            log.debug("Cannot unsubscribe", e);
        }
    }

    @Override
    public void close() {
        timer.execute(this::stop);
        timer.shutdown();
    }
}
