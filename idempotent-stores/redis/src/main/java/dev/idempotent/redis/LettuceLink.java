package dev.idempotent.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Runs the script on one Lettuce connection, without blocking. */
final class LettuceLink implements Link {

    private static final Pattern ASK = Pattern.compile("^ASK \\d+ (.+):(\\d+)");

    private final StatefulRedisConnection<byte[], byte[]> connection;
    private final Supplier<CompletableFuture<?>> closer;
    private final @Nullable StatefulRedisClusterConnection<byte[], byte[]> cluster;
    private final AtomicBoolean closed = new AtomicBoolean();

    LettuceLink(
            StatefulRedisConnection<byte[], byte[]> connection,
            Supplier<CompletableFuture<?>> closer,
            @Nullable StatefulRedisClusterConnection<byte[], byte[]> cluster) {
        this.connection = connection;
        this.closer = closer;
        this.cluster = cluster;
        // Lettuce would reconnect and resend. A WAIT resent without its script vouches for nothing, yet succeeds.
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                close();
            }
        });
    }

    @Override
    public Reach reach() {
        return cluster == null ? Reach.SERVER : Reach.NODE;
    }

    @Override
    public List<CompletableFuture<Reply>> send(List<ScriptCall> calls, int replicas, Duration patience) {
        List<CompletableFuture<Reply>> replies = run(connection, calls, replicas, patience);
        if (cluster != null) {
            for (int i = 0; i < calls.size(); i++) {
                ScriptCall call = calls.get(i);
                replies.set(
                        i, replies.get(i).exceptionallyCompose(failure -> follow(failure, call, replicas, patience)));
            }
        }
        return replies;
    }

    /** Follows a key to the node that is importing its slot. */
    private CompletableFuture<Reply> follow(Throwable failure, ScriptCall call, int replicas, Duration patience) {
        Matcher ask = ASK.matcher(String.valueOf(
                NestedExceptionUtils.getMostSpecificCause(failure).getMessage()));
        if (cluster == null || !ask.find()) {
            return failedFuture(failure);
        }
        return cluster.getConnectionAsync(ask.group(1), Integer.parseInt(ask.group(2)))
                .thenCompose(target -> {
                    synchronized (this) {
                        var unused = target.async().asking();
                        return run(target, List.of(call), replicas, patience).get(0);
                    }
                });
    }

    private static List<CompletableFuture<Reply>> run(
            StatefulRedisConnection<byte[], byte[]> target, List<ScriptCall> calls, int replicas, Duration patience) {
        List<AsyncCommand<byte[], byte[], ?>> pipeline = new ArrayList<>(calls.size() + 1);
        List<CompletableFuture<Reply>> replies = new ArrayList<>(calls.size());
        AsyncCommand<byte[], byte[], Long> wait = replicas == 0
                ? null
                : command(
                        CommandType.WAIT,
                        new IntegerOutput<>(ByteArrayCodec.INSTANCE),
                        arguments().add(replicas).add(patience.toMillis()));
        for (ScriptCall call : calls) {
            AsyncCommand<byte[], byte[], List<byte[]>> script = command(
                    call.withSource ? CommandType.EVAL : CommandType.EVALSHA,
                    new ValueListOutput<>(ByteArrayCodec.INSTANCE),
                    arguments()
                            .add(call.withSource ? ScriptCall.SOURCE : ScriptCall.SHA)
                            .add(call.keys.length)
                            .addKeys(call.keys)
                            .addValues(call.arguments));
            pipeline.add(script);
            replies.add(
                    wait == null
                            ? script.thenApply(values -> new Reply(values, 0))
                            : script.thenCombine(wait, Reply::new));
        }
        if (wait != null) {
            pipeline.add(wait);
        }
        target.dispatch(pipeline);
        return replies;
    }

    private static CommandArgs<byte[], byte[]> arguments() {
        return new CommandArgs<>(ByteArrayCodec.INSTANCE);
    }

    private static <T> AsyncCommand<byte[], byte[], T> command(
            CommandType type, CommandOutput<byte[], byte[], T> output, CommandArgs<byte[], byte[]> arguments) {
        return new AsyncCommand<>(new io.lettuce.core.protocol.Command<>(type, output, arguments));
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            var unused = closer.get();
        }
    }
}
