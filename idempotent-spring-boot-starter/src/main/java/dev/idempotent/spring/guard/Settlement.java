package dev.idempotent.spring.guard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.idempotent.Idempotent.Mode;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Commit;
import dev.idempotent.engine.Ending;
import dev.idempotent.engine.Execution;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.engine.Verdict;
import dev.idempotent.spring.result.Results;
import dev.idempotent.spring.result.Results.Answer;
import dev.idempotent.spring.result.Results.Outcome;
import dev.idempotent.spring.result.ValueResults;
import dev.idempotent.store.Status;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends an execution, once its method, its transaction and its answer have all had their say. The stages that it
 * returns never fail, and complete when the method's caller may go on.
 */
final class Settlement {

    private static final Logger log = LoggerFactory.getLogger(Settlement.class);
    private static final CompletableFuture<Answer> NO_ANSWER = completedFuture(Answer.MISSING);

    private final Guarded guarded;
    private final Call call;
    private final Execution execution;
    private final RunningCall running;
    private final @Nullable TransactionScope scope;
    private final Executor storeThread;
    private final Results results;

    /** Takes the executor on which the store may be called. */
    Settlement(
            Guarded guarded,
            Execution execution,
            RunningCall running,
            @Nullable TransactionScope scope,
            Executor storeThread) {
        this.guarded = guarded;
        this.call = requireNonNull(guarded.call());
        this.execution = execution;
        this.running = running;
        this.scope = scope;
        this.storeThread = storeThread;
        this.results = guarded.results();
    }

    /** Settles work that is over. */
    CompletableFuture<?> settle(Outcome outcome) {
        Verdict verdict = verdict(outcome);
        Commit own = running.ownCommit();
        if (scope != null && execution.joined()) {
            // Only a savepoint can have been rolled back while the enclosing transaction goes on.
            boolean undone = own == Commit.ROLLED_BACK && ending(verdict, own) == Ending.FAILED;
            settleInTransaction(scope, undone ? Verdict.DECLINED : verdict, outcome);
        } else if (scope != null && own == Commit.NONE && !(verdict == Verdict.DECLINED && declinesAtOnce())) {
            CompletableFuture<Answer> answer = results.capture(outcome);
            hold(
                    scope,
                    done(answer.getNow(Answer.MISSING)),
                    () -> false,
                    commit -> end(execution, ending(verdict, commit), () -> answer)
                            .join());
        } else {
            return end(execution, ending(verdict, own), () -> results.capture(outcome));
        }
        return NO_ANSWER;
    }

    /** Settles work that goes on after its method has returned, and perhaps after its transaction has ended. */
    CompletableFuture<Outcome> settleLater(CompletableFuture<Outcome> later) {
        if (scope == null || later.isDone()) {
            return later.thenCompose(outcome -> settle(outcome).thenApply(recorded -> outcome));
        }
        hold(scope, new Status.Running(call.fingerprint()), execution::joined, commit -> {
            Execution leased = !execution.joined()
                    ? execution
                    : commit == Commit.COMMITTED ? execution.afterTransaction() : reclaimed();
            // A rollback undoes only the part of the work that was done before the method returned.
            Commit effect = commit == Commit.COMMITTED ? commit : Commit.IN_DOUBT;
            var unused = later.thenCompose(
                    outcome -> end(leased, verdict(outcome).ending(effect), () -> results.capture(outcome)));
        });
        return later;
    }

    /** Settles work that is over, once a transaction that this thread does not hold has ended. */
    Function<Commit, CompletableFuture<?>> settleAfterTransaction(Outcome outcome) {
        Verdict verdict = verdict(outcome);
        CompletableFuture<Answer> answer = results.capture(outcome);
        return commit -> end(execution, ending(verdict, commit), () -> answer);
    }

    private Execution reclaimed() {
        Execution again = execution.afterRollback();
        again.reclaim();
        return again;
    }

    private Verdict verdict(Outcome outcome) {
        if (outcome.failure() != null) {
            return running.threw(outcome.failure());
        }
        try {
            return running.returned(guarded.reportsFailure().test(outcome.value()));
        } catch (RuntimeException | Error e) {
            log.warn("releaseWhen failed for {}, so the call counts as done", call.operation(), e);
            return running.returned(false);
        }
    }

    private Ending ending(Verdict verdict, Commit commit) {
        boolean partlyUndone =
                verdict == Verdict.RETURNED && commit == Commit.ROLLED_BACK && running.committedElsewhere();
        return partlyUndone ? Ending.UNKNOWN : verdict.ending(commit);
    }

    /** A call that declined frees its key whatever its transaction does, but a lock is held until that has ended. */
    private boolean declinesAtOnce() {
        return call.policy().mode() != Mode.LOCK;
    }

    private CompletableFuture<?> end(Execution leased, Ending ending, Supplier<CompletableFuture<Answer>> answer) {
        return results.recording((ending == Ending.DONE ? answer.get() : NO_ANSWER)
                .thenComposeAsync(
                        known -> leased.end(known.declined() ? Ending.FAILED : ending, known.bytes()), storeThread));
    }

    /** Writes the ending that holds if the transaction commits. A rollback takes that away, and the claim with it. */
    private void settleInTransaction(TransactionScope transaction, Verdict verdict, Outcome outcome) {
        Answer preview = verdict == Verdict.DECLINED ? Answer.MISSING : results.preview(outcome);
        boolean declined = verdict == Verdict.DECLINED || (preview != null && preview.declined());
        if (preview != null) {
            // If this fails, the store keeps the transaction from committing.
            var unused = execution.endInTransaction(declined ? Ending.FAILED : Ending.DONE, preview.bytes());
        }
        if (declined && declinesAtOnce()) {
            return;
        }
        // A value's preview is the value, which need not be written twice.
        CompletableFuture<Answer> answer = preview != null && results instanceof ValueResults
                ? completedFuture(preview)
                : results.capture(outcome);
        // A final answer, or a doubt about an outside effect, outlives the rollback.
        BooleanSupplier outlives = () -> ending(verdict, Commit.ROLLED_BACK) != Ending.FAILED;
        hold(transaction, done(preview == null ? Answer.MISSING : preview), outlives, commit -> {
            if (commit == Commit.COMMITTED) {
                complete(preview, answer);
            } else if (commit == Commit.ROLLED_BACK && outlives.getAsBoolean()) {
                end(execution.afterRollback(), ending(verdict, commit), () -> answer)
                        .join();
            }
            execution.wakeWaiters();
        });
    }

    /** Stores the answer that was really given, if the transaction held none or another. */
    private void complete(@Nullable Answer preview, CompletableFuture<Answer> answer) {
        if (preview == null) {
            end(execution.afterTransaction(), Ending.DONE, () -> answer).join();
        } else if (call.policy().mode() == Mode.REPLAY) {
            results.recording(answer.thenCompose(
                            given -> given.bytes().length == 0 || Arrays.equals(given.bytes(), preview.bytes())
                                    ? completedFuture(null)
                                    : execution.afterTransaction().end(Ending.DONE, given.bytes())))
                    .join();
        }
    }

    private Status done(Answer answer) {
        return new Status.Done(call.fingerprint(), answer.bytes());
    }

    private void hold(
            TransactionScope transaction, Status status, BooleanSupplier outlivesRollback, Consumer<Commit> onEnd) {
        Supplier<CompletableFuture<?>> beforeRollback =
                () -> outlivesRollback.getAsBoolean() ? execution.beforeRollback() : NO_ANSWER;
        transaction.hold(call.id(), new TransactionScope.Held(status, execution.fence(), beforeRollback, onEnd));
    }
}
