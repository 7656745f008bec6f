package dev.idempotent.spring.guard;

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
import dev.idempotent.store.Status;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends an execution, once its method, its transaction and its answer have all had their say. */
final class Settlement {

    private static final Logger log = LoggerFactory.getLogger(Settlement.class);

    private final Guarded guarded;
    private final Call call;
    private final Execution execution;
    private final RunningCall running;
    private final @Nullable TransactionScope scope;
    private final Results results;

    Settlement(Guarded guarded, Call call, Execution execution, RunningCall running, @Nullable TransactionScope scope) {
        this.guarded = guarded;
        this.call = call;
        this.execution = execution;
        this.running = running;
        this.scope = scope;
        this.results = guarded.results();
    }

    void returned(@Nullable Object value) {
        settle(running.returned(reportsFailure(value)), new Outcome(value, null));
    }

    void threw(Throwable failure) {
        settle(running.threw(failure), new Outcome(null, failure));
    }

    private boolean reportsFailure(@Nullable Object value) {
        try {
            return guarded.reportsFailure().test(value);
        } catch (RuntimeException | Error e) {
            log.warn("releaseWhen failed for {}, so the call counts as done", call.operation(), e);
            return false;
        }
    }

    private void settle(Verdict verdict, Outcome outcome) {
        Commit own = running.ownCommit();
        if (scope != null && execution.joined()) {
            // Only a savepoint can have been rolled back while the enclosing transaction goes on.
            boolean undone = own == Commit.ROLLED_BACK && ending(verdict, own) == Ending.FAILED;
            settleInTransaction(scope, undone ? Verdict.DECLINED : verdict, outcome);
        } else if (scope != null && own == Commit.NONE && !freesAtOnce(verdict)) {
            CompletableFuture<Answer> answer = results.capture(outcome);
            hold(scope, answer.getNow(Answer.MISSING), commit -> end(execution, ending(verdict, commit), () -> answer));
        } else {
            end(execution, ending(verdict, own), () -> results.capture(outcome));
        }
    }

    private Ending ending(Verdict verdict, Commit commit) {
        boolean partlyUndone =
                verdict == Verdict.RETURNED && commit == Commit.ROLLED_BACK && running.committedElsewhere();
        return partlyUndone ? Ending.UNKNOWN : verdict.ending(commit);
    }

    /** A call that declined frees its key whatever its transaction does, but a lock is held until that has ended. */
    private boolean freesAtOnce(Verdict verdict) {
        return verdict == Verdict.DECLINED && call.policy().mode() != Mode.LOCK;
    }

    private void end(Execution leased, Ending ending, Supplier<CompletableFuture<Answer>> answer) {
        results.awaitRecording(
                ending == Ending.DONE
                        ? answer.get()
                                .thenCompose(known ->
                                        leased.end(known.declined() ? Ending.FAILED : Ending.DONE, known.bytes()))
                        : leased.end(ending, Answer.MISSING.bytes()));
    }

    /** Writes the ending that holds if the transaction commits. A rollback takes that away, and the claim with it. */
    private void settleInTransaction(TransactionScope transaction, Verdict verdict, Outcome outcome) {
        Answer preview = verdict == Verdict.DECLINED ? Answer.MISSING : results.preview(outcome);
        boolean declined = verdict == Verdict.DECLINED || (preview != null && preview.declined());
        if (preview != null) {
            // If this fails, the store keeps the transaction from committing.
            var unused = execution.endInTransaction(declined ? Ending.FAILED : Ending.DONE, preview.bytes());
        }
        if (declined && freesAtOnce(Verdict.DECLINED)) {
            return;
        }
        CompletableFuture<Answer> answer = results.capture(outcome);
        hold(transaction, preview == null ? Answer.MISSING : preview, commit -> {
            if (commit == Commit.COMMITTED) {
                complete(preview, answer);
            } else if (commit == Commit.ROLLED_BACK && ending(verdict, commit) != Ending.FAILED) {
                keepDespiteRollback(ending(verdict, commit), answer);
            }
            execution.wakeWaiters();
        });
    }

    /** Stores the answer that was really given, if the transaction held none or another. */
    private void complete(@Nullable Answer preview, CompletableFuture<Answer> answer) {
        if (preview == null) {
            end(execution.afterTransaction(), Ending.DONE, () -> answer);
        } else if (call.policy().mode() == Mode.REPLAY) {
            results.awaitRecording(answer.thenCompose(
                    given -> given.bytes().length == 0 || Arrays.equals(given.bytes(), preview.bytes())
                            ? completedFuture(null)
                            : execution.afterTransaction().end(Ending.DONE, given.bytes())));
        }
    }

    /** A final answer, or a doubt about an outside effect, outlives the rollback. */
    private void keepDespiteRollback(Ending ending, CompletableFuture<Answer> answer) {
        Execution again = execution.reclaim().join();
        if (again != null) {
            end(again, ending, () -> answer);
        }
    }

    private void hold(TransactionScope transaction, Answer answer, Consumer<Commit> onEnd) {
        transaction.hold(
                call.id(),
                new TransactionScope.Held(
                        new Status.Done(call.fingerprint(), answer.bytes()), execution.fence(), onEnd));
    }
}
