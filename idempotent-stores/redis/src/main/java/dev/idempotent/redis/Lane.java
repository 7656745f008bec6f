package dev.idempotent.redis;

import dev.idempotent.redis.Link.Reach;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The queue of commands for one primary. Whenever fewer than two batches are in flight, what is queued leaves as the
 * next batch. A lone call therefore waits for nothing, and concurrent calls share round trips.
 */
final class Lane {

    static final int BATCH_SIZE = 128;

    private static final int BATCHES_IN_FLIGHT = 2;
    private static final int SINGLE_COMMANDS_IN_FLIGHT = 8;

    final Lanes lanes;
    final Line line;
    final Inspection inspection;

    private final Queue<Command<?>> queue = new ConcurrentLinkedQueue<>();
    private final Queue<Batch> inFlight = new ConcurrentLinkedQueue<>();
    private final AtomicInteger slotsTaken = new AtomicInteger();
    private final boolean large;
    private final Duration timeout;

    Lane(Lanes lanes, String primary, boolean large) {
        this.lanes = lanes;
        this.large = large;
        this.timeout = lanes.settings.timeout();
        this.inspection = new Inspection(lanes.settings);
        this.line = new Line(lanes.connector, primary, lanes.workers, timeout, this::flush, this::failQueued);
    }

    void submit(Command<?> command) {
        queue.add(command);
        flush();
    }

    /** Gives a batch's slot to the next one. */
    void land(Batch batch) {
        if (inFlight.remove(batch)) {
            slotsTaken.decrementAndGet();
            flush();
        }
    }

    /** Called by the timer: ends what has waited too long, and tries again to connect. */
    void tend(long now) {
        queue.removeIf(command -> command.expire(now));
        for (Batch batch : inFlight) {
            batch.commands.forEach(command -> command.expire(now));
            if (now - batch.sentAt > timeout.toNanos()) {
                line.drop(batch.link);
                land(batch);
            }
        }
        flush();
    }

    void close() {
        line.close();
        failQueued(new IllegalStateException("The store is closed"));
        inFlight.forEach(batch -> batch.commands.forEach(command -> command.fail("The store is closed", null)));
    }

    private void failQueued(Throwable cause) {
        for (Command<?> command; (command = queue.poll()) != null; ) {
            command.fail("Cannot connect to Redis", cause);
        }
    }

    private void flush() {
        for (Link link; !queue.isEmpty() && (link = line.get()) != null; ) {
            boolean single = link.reach() == Reach.CLUSTER;
            int taken = slotsTaken.get();
            if (taken >= (single ? SINGLE_COMMANDS_IN_FLIGHT : BATCHES_IN_FLIGHT)) {
                return;
            }
            if (slotsTaken.compareAndSet(taken, taken + 1)) {
                List<Command<?>> commands = take(single || large ? 1 : BATCH_SIZE);
                if (commands.isEmpty()) {
                    slotsTaken.decrementAndGet();
                } else {
                    Batch batch = new Batch(this, link, commands);
                    inFlight.add(batch);
                    batch.send();
                }
            }
        }
    }

    private List<Command<?>> take(int most) {
        List<Command<?>> commands = new ArrayList<>();
        for (Command<?> command; commands.size() < most && (command = queue.poll()) != null; ) {
            // Marked first, so that a timeout at this moment cannot report it as never sent.
            command.sent = true;
            if (!command.answer.isDone()) {
                commands.add(command);
            }
        }
        return commands;
    }
}
