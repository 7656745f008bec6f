package dev.idempotent.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.idempotent.store.AbstractKeyStore;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Entry;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.Status;
import dev.idempotent.store.StoreException;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;

/** The memory store behind a bad network: an operation may be refused, lose its reply, land twice, or land late. */
final class UnreliableStore extends AbstractKeyStore {

    private final Map<RecordId, Entry> entries = new HashMap<>();
    private final LongSupplier clock;
    private final Random random;
    private final Queue<Runnable> delayed = new ConcurrentLinkedQueue<>();
    private double failureRate;
    private long fence;

    UnreliableStore(long seed, LongSupplier clock) {
        this.random = new Random(seed);
        this.clock = clock;
    }

    void failureRate(double failureRate) {
        this.failureRate = failureRate;
    }

    /** Lets one operation land whose sender has given up on it. */
    boolean deliverLate() {
        Runnable operation = delayed.poll();
        if (operation != null) {
            operation.run();
        }
        return operation != null;
    }

    @Override
    protected <T> CompletionStage<T> update(RecordId id, Rule<T> rule) {
        if (random.nextDouble() >= failureRate) {
            return completedFuture(apply(id, rule));
        }
        switch (random.nextInt(4)) {
            case 0 -> {
                return failedFuture(StoreException.notRun("refused", null));
            }
            case 1 -> {
                apply(id, rule);
                return completedFuture(apply(id, rule));
            }
            case 2 -> apply(id, rule);
            default -> delayed.add(() -> apply(id, rule));
        }
        return failedFuture(StoreException.inDoubt("no reply", null));
    }

    @Override
    public Set<Trait> traits() {
        return Set.of(Trait.TIMES_OUT);
    }

    @Override
    protected CompletionStage<Status> fence(Attempt attempt) {
        return completedFuture(new Status.Acquired(++fence));
    }

    private <T> T apply(RecordId id, Rule<T> rule) {
        Change<T> change = rule.apply(entries.get(id), clock.getAsLong());
        entries.compute(id, (key, old) -> change.entry());
        return change.answer();
    }
}
