package dev.idempotent.redis;

import dev.idempotent.servers.RedisCluster;
import dev.idempotent.servers.RedisSentinel;
import dev.idempotent.servers.RedisServer;
import dev.idempotent.servers.Servers;
import dev.idempotent.store.KeyStore;
import dev.idempotent.testkit.KeyStoreContract;
import io.lettuce.core.ReadFrom;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The contract, for each client on each topology. Sentinel and Cluster have replicas, so their writes use WAIT. */
class RedisContractTest {

    private static final Resources resources = new Resources();
    private static RedisSentinel sentinel;
    private static RedisCluster cluster;

    @BeforeAll
    static void startServers() {
        sentinel = resources.add(new RedisSentinel());
        cluster = resources.add(new RedisCluster(1));
    }

    @AfterAll
    static void stopServers() throws Exception {
        resources.close();
    }

    abstract static class Contract extends KeyStoreContract {
        private final Supplier<RedisConnectionFactory> factory;

        Contract(Supplier<RedisConnectionFactory> factory) {
            this.factory = factory;
        }

        @Override
        protected KeyStore createStore() {
            return resources.store(factory.get());
        }
    }

    @Nested
    class LettuceStandalone extends Contract {
        LettuceStandalone() {
            super(() -> Client.LETTUCE.standalone(
                    Servers.redis().host(), Servers.redis().port()));
        }
    }

    @Nested
    class LettuceSentinel extends Contract {
        LettuceSentinel() {
            super(() -> Client.LETTUCE.sentinel(sentinel));
        }
    }

    @Nested
    class LettuceCluster extends Contract {
        LettuceCluster() {
            super(() -> Client.LETTUCE.cluster(cluster));
        }
    }

    @Nested
    class LettuceReadingFromReplicas extends Contract {
        LettuceReadingFromReplicas() {
            super(() -> {
                RedisServer primary = resources.add(RedisServer.start());
                var servers = new RedisStaticMasterReplicaConfiguration(
                        "127.0.0.1", resources.add(primary.startReplica()).port());
                servers.addNode("127.0.0.1", primary.port());
                return Client.started(new LettuceConnectionFactory(
                        servers,
                        LettuceClientConfiguration.builder()
                                .readFrom(ReadFrom.REPLICA_PREFERRED)
                                .build()));
            });
        }
    }

    @Nested
    class JedisStandalone extends Contract {
        JedisStandalone() {
            super(() -> Client.JEDIS.standalone(
                    Servers.redis().host(), Servers.redis().port()));
        }
    }

    @Nested
    class JedisSentinel extends Contract {
        JedisSentinel() {
            super(() -> Client.JEDIS.sentinel(sentinel));
        }
    }

    @Nested
    class JedisCluster extends Contract {
        JedisCluster() {
            super(() -> Client.JEDIS.cluster(cluster));
        }
    }

    @Nested
    class RedissonStandalone extends Contract {
        RedissonStandalone() {
            super(() -> Client.REDISSON.standalone(
                    Servers.redis().host(), Servers.redis().port()));
        }
    }

    @Nested
    class RedissonSentinel extends Contract {
        RedissonSentinel() {
            super(() -> Client.REDISSON.sentinel(sentinel));
        }
    }

    @Nested
    class RedissonCluster extends Contract {
        RedissonCluster() {
            super(() -> Client.REDISSON.cluster(cluster));
        }
    }
}
