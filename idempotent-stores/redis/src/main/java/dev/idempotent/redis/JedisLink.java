package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Response;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.JedisBinaryCommands;

/** Runs the script through Jedis, which blocks, on worker threads. A pipeline keeps WAIT on the script's connection. */
final class JedisLink implements Link {

    private static final byte[] SOURCE = ScriptCall.SOURCE.getBytes(UTF_8);
    private static final byte[] SHA = ScriptCall.SHA.getBytes(UTF_8);

    private final RedisConnectionFactory factory;
    private final boolean cluster;
    private final Executor workers;

    JedisLink(RedisConnectionFactory factory, boolean cluster, Executor workers) {
        this.factory = factory;
        this.cluster = cluster;
        this.workers = workers;
    }

    @Override
    public Reach reach() {
        return cluster ? Reach.CLUSTER : Reach.SERVER;
    }

    @Override
    public List<CompletableFuture<Reply>> send(List<ScriptCall> calls, int replicas, Duration patience) {
        return calls.stream()
                .map(call -> CompletableFuture.supplyAsync(() -> run(call, replicas, patience), workers))
                .toList();
    }

    private Reply run(ScriptCall call, int replicas, Duration patience) {
        List<byte[]> keys = Arrays.asList(call.keys);
        List<byte[]> arguments = Arrays.asList(call.arguments);
        try (RedisConnection connection = factory.getConnection()) {
            Object client = connection.getNativeConnection();
            JedisBinaryCommands commands = (JedisBinaryCommands) client;
            if (replicas == 0) {
                return new Reply(
                        (List<?>)
                                (call.withSource
                                        ? commands.eval(SOURCE, keys, arguments)
                                        : commands.evalsha(SHA, keys, arguments)),
                        0);
            }
            try (AbstractPipeline pipeline =
                    client instanceof Jedis jedis ? jedis.pipelined() : ((UnifiedJedis) client).pipelined()) {
                Response<Object> values = call.withSource
                        ? pipeline.eval(SOURCE, keys, arguments)
                        : pipeline.evalsha(SHA, keys, arguments);
                Response<Long> acknowledged = pipeline.waitReplicas(keys.get(0), replicas, patience.toMillis());
                pipeline.sync();
                return new Reply((List<?>) values.get(), acknowledged.get());
            } catch (RuntimeException e) {
                if (cluster) {
                    // A pipeline follows no redirection. A plain command does, and updates the map of slots.
                    commands.exists(keys.get(0));
                }
                throw e;
            }
        }
    }

    @Override
    public void close() {}
}
