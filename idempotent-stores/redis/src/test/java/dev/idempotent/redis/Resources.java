package dev.idempotent.redis;

import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Closes what a test opened, last first. */
final class Resources implements AutoCloseable {

    private final Deque<AutoCloseable> open = new ArrayDeque<>();

    <T extends AutoCloseable> T add(T resource) {
        open.push(resource);
        return resource;
    }

    RedisKeyStore store(RedisConnectionFactory factory) {
        return store(factory, Client.DEFAULTS);
    }

    RedisKeyStore store(RedisConnectionFactory factory, RedisSettings settings) {
        open.push(((DisposableBean) factory)::destroy);
        return add(new RedisKeyStore(factory, settings)).verify();
    }

    @Override
    public void close() throws Exception {
        while (!open.isEmpty()) {
            open.pop().close();
        }
    }
}
