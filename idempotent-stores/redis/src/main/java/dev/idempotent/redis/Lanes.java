package dev.idempotent.redis;

import dev.idempotent.store.Daemons;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Routes each command to its primary's lane, and keeps the one timer that bounds every wait. */
final class Lanes implements AutoCloseable {

    final RedisSettings settings;
    final ExecutorService workers = Daemons.workers("idempotent-redis", 32);
    final Connector connector;
    final Rush rush = new Rush(System.nanoTime());
    final Duration patienceWithReplicas;

    private final Map<String, Lane> small = new ConcurrentHashMap<>();
    private final Map<String, Lane> large = new ConcurrentHashMap<>();
    private final Queue<Command<?>> postponed = new ConcurrentLinkedQueue<>();
    private final ScheduledExecutorService timer = Daemons.timer("idempotent-redis-timer");
    private final long patience;

    Lanes(RedisConnectionFactory factory, RedisSettings settings) {
        this.settings = settings;
        this.connector = Connector.of(factory, workers);
        this.patienceWithReplicas =
                Duration.ofMillis(Math.max(1, settings.timeout().toMillis() / 4));
        Duration tick =
                Duration.ofMillis(Math.max(1, Math.min(50, settings.timeout().toMillis() / 40)));
        // The timer notices a deadline up to a tick late, and must still be within the timeout.
        this.patience = settings.timeout().minus(tick.multipliedBy(2)).toNanos();
        Daemons.repeat(timer, tick, this::tend);
    }

    /** Returns the deadline of a command that is made now. */
    long deadline() {
        return System.nanoTime() + patience;
    }

    void submit(Command<?> command) {
        String primary = connector.primaryOf(command.key);
        Map<String, Lane> lanes = command.large ? large : small;
        Lane lane = lanes.get(primary);
        if (lane == null) {
            lane = lanes.computeIfAbsent(primary, unused -> new Lane(this, primary, command.large));
        }
        if (timer.isShutdown()) {
            command.fail("The store is closed", null);
        } else {
            lane.submit(command);
        }
    }

    void submitLater(Command<?> command) {
        postponed.add(command);
    }

    private void tend() {
        long now = System.nanoTime();
        rush.measure(now);
        for (int due = postponed.size(); due > 0; due--) {
            Command<?> command = postponed.remove();
            if (!command.expire(now)) {
                submit(command);
            }
        }
        all().forEach(lane -> lane.tend(now));
    }

    private Stream<Lane> all() {
        return Stream.concat(small.values().stream(), large.values().stream());
    }

    @Override
    public void close() {
        timer.shutdownNow();
        all().forEach(Lane::close);
        postponed.forEach(command -> command.fail("The store is closed", null));
        workers.shutdown();
    }
}
