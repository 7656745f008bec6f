package dev.idempotent.redis;

import dev.idempotent.servers.LocalProcess;
import dev.idempotent.servers.RedisCluster;
import dev.idempotent.servers.RedisSentinel;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The client libraries, each on every topology. */
enum Client {
    LETTUCE,
    JEDIS,
    REDISSON;

    static final RedisSettings DEFAULTS = new RedisSettings(Duration.ofSeconds(2), false, null);

    RedisConnectionFactory standalone(String host, int port) {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(host, port);
        return started(
                switch (this) {
                    case LETTUCE -> new LettuceConnectionFactory(server);
                    case JEDIS ->
                        new JedisConnectionFactory(
                                server,
                                JedisClientConfiguration.builder().usePooling().build());
                    case REDISSON ->
                        redisson(config -> config.useSingleServer()
                                .setAddress("redis://" + host + ":" + port)
                                .setConnectionMinimumIdleSize(2));
                });
    }

    RedisConnectionFactory standalone(int port) {
        return standalone("127.0.0.1", port);
    }

    RedisConnectionFactory sentinel(RedisSentinel servers) {
        String address = servers.sentinel().address();
        RedisSentinelConfiguration sentinel = new RedisSentinelConfiguration(RedisSentinel.NAME, Set.of(address));
        return started(
                switch (this) {
                    case LETTUCE -> new LettuceConnectionFactory(sentinel);
                    case JEDIS -> new JedisConnectionFactory(sentinel);
                    case REDISSON ->
                        redisson(config -> config.useSentinelServers()
                                .setMasterName(RedisSentinel.NAME)
                                .setCheckSentinelsList(false)
                                .addSentinelAddress("redis://" + address));
                });
    }

    RedisConnectionFactory cluster(RedisCluster servers) {
        RedisClusterConfiguration cluster = new RedisClusterConfiguration(servers.addresses());
        return started(
                switch (this) {
                    case LETTUCE -> new LettuceConnectionFactory(cluster);
                    case JEDIS -> new JedisConnectionFactory(cluster);
                    case REDISSON ->
                        redisson(config -> config.useClusterServers()
                                .setScanInterval(1000)
                                .addNodeAddress("redis://" + servers.node(0).address()));
                });
    }

    private static RedisConnectionFactory redisson(Consumer<Config> servers) {
        Config config = new Config().setNettyThreads(2);
        servers.accept(config);
        return new RedissonConnectionFactory(config);
    }

    static RedisConnectionFactory started(RedisConnectionFactory factory) {
        return LocalProcess.unchecked(() -> {
            ((InitializingBean) factory).afterPropertiesSet();
            return factory;
        });
    }
}
