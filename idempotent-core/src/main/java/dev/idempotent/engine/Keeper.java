package dev.idempotent.engine;

import dev.idempotent.store.Daemons;
import java.time.Duration;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one timer behind renewals and retries. A call that ends before its first renewal schedules nothing. */
final class Keeper implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Keeper.class);
    private static final int MAX_STRAY_CLAIMS = 100_000;

    private final Set<Execution> executions = ConcurrentHashMap.newKeySet(1024);
    private final Set<StrayClaim> strays = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer = Daemons.timer("idempotent-leases");
    private final Duration tick;

    Keeper(Duration lease) {
        tick = Duration.ofMillis(Math.max(1, Math.min(100, lease.toMillis() / 10)));
        Daemons.repeat(timer, tick, this::tend);
    }

    void add(Execution execution) {
        executions.add(execution);
    }

    void remove(Execution execution) {
        executions.remove(execution);
    }

    void add(StrayClaim claim) {
        if (strays.size() < MAX_STRAY_CLAIMS) {
            strays.add(claim);
        }
    }

    int unsettled() {
        return executions.size();
    }

    private void tend() {
        long now = System.nanoTime();
        executions.forEach(execution -> execution.tend(now));
        // A store that blocks must not keep the timer from the leases, so strays get one tick's worth of time.
        for (Iterator<StrayClaim> it = strays.iterator(); it.hasNext() && System.nanoTime() - now < tick.toNanos(); ) {
            if (it.next().tend(now)) {
                it.remove();
            }
        }
    }

    void drain(Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (!executions.isEmpty()
                && deadline - System.nanoTime() > 0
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
