package dev.idempotent.engine;

import dev.idempotent.store.Daemons;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one timer behind renewals and retries. A call that ends before its first renewal schedules nothing. */
final class Keeper implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Keeper.class);
    private static final int MAX_STRAY_CLAIMS = 100_000;

    private final Set<Execution> executions = ConcurrentHashMap.newKeySet(1024);
    private final Queue<StrayClaim> strays = new LinkedBlockingQueue<>(MAX_STRAY_CLAIMS);
    private final ScheduledExecutorService timer = Daemons.timer("idempotent-leases");
    private final LongSupplier clock;
    private final Duration tick;

    /** Creates a keeper on a clock of nanoseconds. Its timer is not running. */
    Keeper(LongSupplier clock, Duration tick) {
        this.clock = clock;
        this.tick = tick;
    }

    static Keeper start(Duration lease) {
        Keeper keeper =
                new Keeper(System::nanoTime, Duration.ofMillis(Math.max(1, Math.min(100, lease.toMillis() / 10))));
        Daemons.repeat(keeper.timer, keeper.tick, keeper::tend);
        return keeper;
    }

    long now() {
        return clock.getAsLong();
    }

    void add(Execution execution) {
        executions.add(execution);
    }

    void remove(Execution execution) {
        executions.remove(execution);
    }

    void add(StrayClaim claim) {
        if (!strays.offer(claim)) {
            log.debug("Too many claims are in doubt to free them all");
        }
    }

    int unsettled() {
        return executions.size();
    }

    void tend() {
        long now = now();
        executions.forEach(execution -> execution.tend(now));
        // A store that blocks must not keep the timer from the leases, so strays get one tick's worth of time.
        for (int left = strays.size(); left > 0 && now() - now < tick.toNanos(); left--) {
            StrayClaim stray = strays.remove();
            if (!stray.tend(now)) {
                add(stray);
            }
        }
    }

    void drain(Duration limit) {
        long deadline = now() + limit.toNanos();
        while (!executions.isEmpty()
                && deadline - now() > 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(tick.toNanos());
        }
        executions.forEach(execution ->
                log.warn("Record {} is not settled at shutdown, and its outcome will be unknown", execution.id()));
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
