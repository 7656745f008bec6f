package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RFuture;
import org.redisson.api.RScript;
import org.redisson.api.RScriptAsync;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;

/** Runs the script through Redisson, whose batches keep WAIT on the script's connection. */
final class RedissonLink implements Link {

    private final RedissonClient client;
    private final Executor workers;

    RedissonLink(Object client, Executor workers) {
        this.client = (RedissonClient) client;
        this.workers = workers;
    }

    @Override
    public Reach reach() {
        return client.getConfig().isClusterConfig() ? Reach.CLUSTER : Reach.SERVER;
    }

    @Override
    public List<CompletableFuture<Reply>> send(List<ScriptCall> calls, int replicas, Duration patience) {
        // Callers go on from the thread that answers them, and Redisson forbids blocking calls on its own threads.
        return calls.stream()
                .map(call -> run(call, replicas, patience).whenCompleteAsync((reply, failure) -> {}, workers))
                .toList();
    }

    private CompletableFuture<Reply> run(ScriptCall call, int replicas, Duration patience) {
        BatchOptions options = BatchOptions.defaults().retryAttempts(0);
        RBatch batch = client.createBatch(replicas == 0 ? options : options.sync(replicas, patience));
        RScriptAsync script = batch.getScript(ByteArrayCodec.INSTANCE);
        List<Object> keys = Stream.of(call.keys)
                .<Object>map(key -> new String(key, US_ASCII))
                .toList();
        String route = (String) keys.get(0);
        Object[] arguments = call.arguments;
        if (call.withSource) {
            // Redisson turns EVAL into EVALSHA once it believes that the server knows the script.
            var unused = script.scriptLoadAsync(route, ScriptCall.SOURCE);
        }
        RFuture<List<?>> values = script.evalShaAsync(
                route, RScript.Mode.READ_WRITE, ScriptCall.SHA, RScript.ReturnType.VALUE, keys, arguments);
        return batch.executeAsync()
                .thenCompose(result -> values.thenApply(list -> new Reply(list, result.getSyncedSlaves())))
                .toCompletableFuture();
    }

    @Override
    public void close() {}
}
