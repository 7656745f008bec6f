package dev.idempotent.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.idempotent.redis.Link.Reach;
import dev.idempotent.redis.Link.Reply;
import dev.idempotent.store.SetupException;
import dev.idempotent.store.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * The queue of commands for one primary. Whenever fewer than two batches are in flight, what is queued leaves as the
 * next batch. A lone call therefore waits for nothing, and concurrent calls share round trips.
 */
final class Lane {

    private static final int BATCH_SIZE = 32;
    private static final int BATCHES_IN_FLIGHT = 2;
    private static final int SINGLE_COMMANDS_IN_FLIGHT = 8;

    private final Queue<Command<?>> queue = new ConcurrentLinkedQueue<>();
    private final Set<Batch> inFlight = ConcurrentHashMap.newKeySet();
    private final AtomicInteger slotsTaken = new AtomicInteger();
    private final Lanes lanes;
    private final boolean large;
    private final Duration timeout;
    private final Line line;
    private final Inspection inspection;

    private volatile @Nullable Link linkWithScript;
    private volatile boolean oneSlotPerScript;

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

    /** Called by the timer: ends what has waited too long, and tries again to connect. */
    void tend(long now) {
        queue.removeIf(command -> command.expire(now));
        for (Batch batch : inFlight) {
            batch.commands.forEach(command -> command.expire(now));
            if (now - batch.sentAt > timeout.toNanos()) {
                line.drop(batch.link);
                batch.land();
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
                    new Batch(link, commands).send();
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

    /** The commands of one round trip. */
    private final class Batch {

        final Link link;
        final List<Command<?>> commands;
        final long sentAt = System.nanoTime();
        final AtomicInteger unanswered = new AtomicInteger();

        Batch(Link link, List<Command<?>> commands) {
            this.link = link;
            this.commands = commands;
        }

        void send() {
            boolean fresh = link != linkWithScript;
            byte report = inspection.request(sentAt, fresh || link.reach() == Reach.CLUSTER);
            int replicas = inspection.replicas();
            List<ScriptCall> calls = link.reach() == Reach.SERVER && !oneSlotPerScript
                    ? List.of(new ScriptCall(commands, report, fresh))
                    : commands.stream()
                            .map(command -> new ScriptCall(List.of(command), report, fresh))
                            .toList();
            unanswered.set(calls.size());
            inFlight.add(this);
            List<CompletableFuture<Reply>> replies;
            try {
                replies = link.send(calls, replicas, Duration.ofMillis(Math.max(1, timeout.toMillis() / 4)));
            } catch (RuntimeException e) {
                replies = Collections.nCopies(calls.size(), failedFuture(e));
            }
            for (int i = 0; i < calls.size(); i++) {
                ScriptCall call = calls.get(i);
                var unused = replies.get(i).whenComplete((reply, failure) -> {
                    if (failure == null) {
                        int needed = report == Inspection.NO_REPORT
                                ? replicas
                                : inspection.read((byte[]) reply.values().get(0));
                        linkWithScript = link;
                        answered();
                        deliver(call, reply, needed, replicas);
                    } else {
                        recover(call.commands, NestedExceptionUtils.getMostSpecificCause(failure));
                        answered();
                    }
                });
            }
        }

        private void answered() {
            if (unanswered.decrementAndGet() == 0) {
                land();
            }
        }

        /** Frees the slot before callers are woken, so that Redis has the next batch to work on meanwhile. */
        void land() {
            if (inFlight.remove(this)) {
                slotsTaken.decrementAndGet();
                flush();
            }
        }

        private void deliver(ScriptCall call, Reply reply, int needed, int awaited) {
            for (int i = 0; i < call.commands.size(); i++) {
                Command<?> command = call.commands.get(i);
                byte[] value = (byte[]) reply.values().get(i + 1);
                if (Records.isError(value)) {
                    recover(List.of(command), StoreException.notRun(Records.text(value), null));
                } else if (Records.isTooLargeForBatch(value)) {
                    command.large = true;
                    lanes.submit(command);
                } else if (reply.replicas() < needed && command.operation.mustReplicate && Records.wrote(value)) {
                    unreplicated(command, needed > awaited);
                } else {
                    command.complete(value);
                }
            }
        }

        private void unreplicated(Command<?> command, boolean waitedForTooFew) {
            command.lastFailure = StoreException.inDoubt("Too few replicas acknowledged the write", null);
            if (inspection.doubtful()) {
                line.drop(link);
            }
            if (!waitedForTooFew) {
                inspection.expire();
            }
            lanes.submit(command);
        }

        /** Every operation is safe to send twice, so whatever might pass is tried again until its deadline. */
        private void recover(List<Command<?>> failed, Throwable cause) {
            failed.forEach(command -> command.lastFailure = cause);
            switch (Trouble.of(cause)) {
                case SCRIPT_MISSING -> {
                    linkWithScript = null;
                    failed.forEach(lanes::submit);
                }
                case SLOTS_DIFFER -> {
                    oneSlotPerScript = true;
                    failed.forEach(lanes::submit);
                }
                case SLOT_MOVING -> {
                    lanes.connector.topologyChanged();
                    failed.forEach(lanes::submitLater);
                }
                case WRONG_SERVER -> {
                    line.drop(link);
                    failed.forEach(lanes::submitLater);
                }
                case REFUSED -> {
                    SetupException fault = Inspection.fault(String.valueOf(cause.getMessage()));
                    failed.forEach(
                            command -> command.fail("Redis refused the operation", fault == null ? cause : fault));
                }
            }
        }
    }
}
