package dev.idempotent.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.idempotent.redis.Link.Reach;
import dev.idempotent.redis.Link.Reply;
import dev.idempotent.store.SetupException;
import dev.idempotent.store.StoreException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.core.NestedExceptionUtils;

/** The commands of one round trip: it sends them, and answers or resubmits each. */
final class Batch {

    final Link link;
    final List<Command<?>> commands;
    final long sentAt = System.nanoTime();

    private final Lane lane;
    private final Lanes lanes;
    private final Inspection inspection;
    private final byte report;
    private final boolean withSource;
    private final int awaitedReplicas;
    private final AtomicInteger unanswered = new AtomicInteger();

    Batch(Lane lane, Link link, List<Command<?>> commands) {
        this.lane = lane;
        this.lanes = lane.lanes;
        this.inspection = lane.inspection;
        this.link = link;
        this.commands = commands;
        this.withSource = link != inspection.linkWithScript;
        this.report = inspection.request(sentAt, withSource || link.reach() == Reach.CLUSTER);
        this.awaitedReplicas = inspection.replicas();
    }

    void send() {
        List<ScriptCall> calls = link.reach() == Reach.SERVER && !inspection.oneSlotPerScript
                ? List.of(new ScriptCall(commands, report, withSource))
                : commands.stream()
                        .map(command -> new ScriptCall(List.of(command), report, withSource))
                        .toList();
        unanswered.set(calls.size());
        lanes.rush.countBatch(commands.size());
        List<CompletableFuture<Reply>> replies;
        try {
            replies = link.send(calls, awaitedReplicas, lanes.patienceWithReplicas);
        } catch (RuntimeException e) {
            replies = Collections.nCopies(calls.size(), failedFuture(e));
        }
        for (int i = 0; i < calls.size(); i++) {
            ScriptCall call = calls.get(i);
            var unused = replies.get(i).whenComplete((reply, failure) -> {
                if (failure == null) {
                    answer(call, reply);
                } else {
                    recover(call.commands, NestedExceptionUtils.getMostSpecificCause(failure));
                    landIfLast(false);
                }
            });
        }
    }

    /**
     * Frees the slot before callers go on, so that Redis has the next batch to work on meanwhile. In a rush they go on
     * first, to queue their next operations in time for that batch.
     */
    private void answer(ScriptCall call, Reply reply) {
        int needed = report == Inspection.NO_REPORT
                ? awaitedReplicas
                : inspection.read((byte[]) reply.values().get(call.commands.size()));
        inspection.linkWithScript = link;
        if (lanes.rush.isOn()) {
            try {
                deliver(call, reply, needed);
            } finally {
                landIfLast(true);
            }
        } else {
            landIfLast(false);
            deliver(call, reply, needed);
        }
    }

    private void landIfLast(boolean afterCallers) {
        if (unanswered.decrementAndGet() == 0) {
            if (afterCallers) {
                Rush.giveWay();
            }
            lane.land(this);
        }
    }

    private void deliver(ScriptCall call, Reply reply, int needed) {
        for (int i = 0; i < call.commands.size(); i++) {
            Command<?> command = call.commands.get(i);
            byte[] value = (byte[]) reply.values().get(i);
            if (Records.isError(value)) {
                recover(List.of(command), StoreException.notRun(Records.text(value), null));
            } else if (Records.isTooLargeForBatch(value)) {
                command.large = true;
                lanes.submit(command);
            } else if (reply.replicas() < needed && command.operation.mustReplicate && Records.wrote(value)) {
                unreplicated(command, needed > awaitedReplicas);
            } else {
                command.complete(value);
            }
        }
    }

    private void unreplicated(Command<?> command, boolean waitedForTooFew) {
        command.lastFailure = StoreException.inDoubt("Too few replicas acknowledged the write", null);
        if (inspection.doubtful()) {
            lane.line.drop(link);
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
                inspection.linkWithScript = null;
                failed.forEach(lanes::submit);
            }
            case SLOTS_DIFFER -> {
                inspection.oneSlotPerScript = true;
                failed.forEach(lanes::submit);
            }
            case SLOT_MOVING -> {
                lanes.connector.topologyChanged();
                failed.forEach(lanes::submitLater);
            }
            case WRONG_SERVER -> {
                lane.line.drop(link);
                failed.forEach(lanes::submitLater);
            }
            case REFUSED -> {
                SetupException fault = Inspection.fault(String.valueOf(cause.getMessage()));
                failed.forEach(command -> command.fail("Redis refused the operation", fault == null ? cause : fault));
            }
        }
    }
}
