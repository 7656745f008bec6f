package dev.idempotent.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.idempotent.store.Entry.State;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The whole contract, for a store that can read, change and write one {@link Entry} atomically. */
public abstract class AbstractKeyStore implements KeyStore {

    /** Applies the rule to a record atomically. The rule has no side effects, so it can be tried again. */
    protected abstract <T> CompletionStage<T> update(RecordId id, Rule<T> rule);

    /**
     * Answers a claim that was just won with a number greater than any that an earlier owner of the record was given,
     * or, if the attempt is no longer the owner, with {@link Status#BUSY}.
     */
    protected abstract CompletionStage<Status> fence(Attempt attempt);

    @Override
    public CompletionStage<Status> claim(Attempt attempt) {
        CompletionStage<Status> claim = update(
                attempt.id(),
                (entry, now) -> entry == null || entry.yieldsTo(attempt, now)
                        ? new Change<>(Entry.running(attempt, now), Status.ACQUIRED)
                        : new Change<>(entry, entry.status(now)));
        return attempt.wants(Attempt.Option.FENCE)
                ? claim.thenCompose(
                        status -> status instanceof Status.Acquired ? fence(attempt) : completedFuture(status))
                : claim;
    }

    @Override
    public CompletionStage<Boolean> renew(Attempt attempt) {
        return update(
                attempt.id(),
                (entry, now) -> entry != null && entry.is(State.RUNNING, attempt)
                        ? new Change<>(Entry.running(attempt, now), true)
                        : new Change<>(entry, false));
    }

    @Override
    public CompletionStage<Boolean> complete(Attempt attempt, byte[] result) {
        return update(
                attempt.id(),
                (entry, now) -> entry == null || entry.owner().equals(attempt.owner())
                        ? new Change<>(Entry.done(attempt, result, now), true)
                        : new Change<>(entry, false));
    }

    @Override
    public CompletionStage<Boolean> release(Attempt attempt) {
        return update(
                attempt.id(),
                (entry, now) -> entry != null && entry.is(State.RUNNING, attempt)
                        ? new Change<>(null, true)
                        : new Change<>(entry, false));
    }

    @Override
    public CompletionStage<Status> find(RecordId id) {
        return update(id, (entry, now) -> new Change<>(entry, entry == null ? Status.ABSENT : entry.status(now)));
    }

    @Override
    public CompletionStage<Boolean> remove(RecordId id) {
        return update(id, (entry, now) -> new Change<>(null, entry != null));
    }

    @Override
    public CompletionStage<Boolean> issue(RecordId id, Fingerprint holder, Duration ttl) {
        return update(
                id,
                (entry, now) -> entry == null
                        ? new Change<>(Entry.token(State.ISSUED, Entry.NOBODY, holder, now + ttl.toMillis()), true)
                        : new Change<>(entry, false));
    }

    @Override
    public CompletionStage<Status> consume(Attempt attempt) {
        return update(attempt.id(), (entry, now) -> {
            if (entry == null || !entry.isTokenOf(attempt, now)) {
                return new Change<>(entry, Status.ABSENT);
            }
            return entry.state() == State.ISSUED || entry.is(State.SPENT, attempt)
                    ? new Change<>(
                            Entry.token(State.SPENT, attempt.owner(), entry.fingerprint(), entry.expiry()),
                            Status.ACQUIRED)
                    : new Change<>(entry, entry.status(now));
        });
    }

    @Override
    public CompletionStage<Boolean> restore(Attempt attempt) {
        return update(
                attempt.id(),
                (entry, now) -> entry != null && entry.is(State.SPENT, attempt)
                        ? new Change<>(
                                Entry.token(State.ISSUED, Entry.NOBODY, entry.fingerprint(), entry.expiry()), true)
                        : new Change<>(entry, false));
    }

    /** Decides what becomes of a record. */
    @FunctionalInterface
    protected interface Rule<T> {
        /** Decides for an entry, which is null if it is missing or has expired, at a time in the store's milliseconds. */
        Change<T> apply(@Nullable Entry entry, long now);
    }

    /**
     * What a rule decided.
     *
     * @param entry the record from now on: the same object to leave it alone, or null to remove it
     */
    public record Change<T>(@Nullable Entry entry, T answer) {}
}
