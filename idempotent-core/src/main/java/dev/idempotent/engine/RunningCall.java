package dev.idempotent.engine;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.IdempotentCall;
import dev.idempotent.IdempotentContext;
import dev.idempotent.store.RecordId;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.net.http.HttpTimeoutException;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A guarded method while it runs on this thread: its context, and the evidence for how it ended. */
public final class RunningCall implements IdempotentContext {

    private static final ThreadLocal<@Nullable RunningCall> CURRENT = new ThreadLocal<>();
    private static final int MAX_CAUSES = 32;

    private final Policy policy;
    private final long fence;
    private final @Nullable String transactionName;

    private final @Nullable RunningCall outer;
    private final boolean keyed;
    private @Nullable RunningCall interrupted;
    private @Nullable RecordId id;
    private volatile boolean released;
    private volatile boolean judgedReleased;
    private boolean ownTransactionSeen;
    private Commit ownCommit = Commit.NONE;
    private volatile boolean otherCommit;

    private RunningCall(Policy policy, @Nullable RecordId id, long fence, @Nullable String transactionName) {
        this.outer = CURRENT.get();
        this.policy = policy;
        this.id = id;
        this.keyed = id != null;
        this.fence = fence;
        this.transactionName = transactionName;
    }

    /**
     * Makes a call the current one, until {@link #exit}.
     *
     * @param id null for a call without a key
     * @param fence zero for a call that holds no lock
     * @param transactionName the name of the transaction that the method is about to open, if it is
     */
    public static RunningCall enter(
            Policy policy, @Nullable RecordId id, long fence, @Nullable String transactionName) {
        RunningCall call = new RunningCall(policy, id, fence, transactionName);
        call.resume();
        return call;
    }

    /** Enters a call while the library is switched off. It holds no lock, so the time stands in for its fencing number. */
    public static RunningCall unguarded() {
        return enter(
                IdempotentCall.of("unguarded", null).mode(Mode.LOCK).describe().policy(),
                null,
                System.currentTimeMillis() * 1000,
                null);
    }

    /** Returns the innermost call on this thread. */
    public static @Nullable RunningCall current() {
        return CURRENT.get();
    }

    /** Returns the call on this thread that already holds the lock, if any. */
    public static @Nullable RunningCall holding(RecordId lock) {
        RunningCall call = CURRENT.get();
        while (call != null && !(call.fence != 0 && lock.equals(call.id))) {
            call = call.outer;
        }
        return call;
    }

    /**
     * Returns the downstream key of the innermost call that stands for one operation, or null. A lock's key, or a
     * debounce's, comes again with every later operation on the same thing.
     */
    public static @Nullable String stableKey(@Nullable RunningCall innermost) {
        RunningCall call = innermost;
        while (call != null
                && !(call.keyed && (call.policy.mode() == Mode.REPLAY || call.policy.mode() == Mode.TOKEN))) {
            call = call.outer;
        }
        return call == null ? null : call.downstreamKey();
    }

    /** Makes this the current call of the thread that carries its work on, until {@link #exit}. */
    public void resume() {
        interrupted = CURRENT.get();
        CURRENT.set(this);
    }

    /** Gives the thread its earlier call back. */
    public void exit() {
        CURRENT.set(interrupted);
    }

    /** Notes that a failure from now on does not mean that nothing happened. */
    public void mayHaveTakenEffect() {
        otherCommit = true;
    }

    /** Notes that a write transaction began during this call, and returns where to report its end. */
    public Consumer<Commit> transactionBegan(String name) {
        // Advice that retries opens the method's transaction again after a rollback.
        boolean own = (!ownTransactionSeen || ownCommit == Commit.ROLLED_BACK)
                && !name.isEmpty()
                && name.equals(transactionName);
        ownTransactionSeen |= own;
        return commit -> {
            if (own) {
                ownCommit = commit;
            }
            if (commit != Commit.ROLLED_BACK) {
                for (RunningCall call = own ? outer : this; call != null; call = call.outer) {
                    call.otherCommit = true;
                }
            }
        };
    }

    /** Returns what became of the transaction that the method opened. */
    public Commit ownCommit() {
        return ownCommit;
    }

    /** Returns whether some other write transaction committed during the call, or may have. */
    public boolean committedElsewhere() {
        return otherCommit;
    }

    /** Judges a call that returned. */
    public Verdict returned(boolean reportsFailure) {
        judgedReleased = released;
        return judgedReleased || reportsFailure ? Verdict.DECLINED : Verdict.RETURNED;
    }

    /** Returns whether {@link #release} came in time for the verdict on a call that returned. */
    public boolean judgedReleased() {
        return judgedReleased;
    }

    /** Judges a call that threw. */
    public Verdict threw(Throwable failure) {
        if (released) {
            return Verdict.DECLINED;
        }
        if (policy.keeps(failure)) {
            return Verdict.ANSWERED;
        }
        return otherCommit || timedOut(failure) ? Verdict.DOUBTFUL : Verdict.THREW;
    }

    /** Returns whether a request was sent and not answered. Clients share no type for that, but they do share names. */
    private static boolean timedOut(Throwable failure) {
        Throwable cause = failure;
        // A nested refusal ran nothing, whatever its store's trouble was.
        for (int depth = 0; cause != null && !(cause instanceof IdempotencyException) && depth < MAX_CAUSES; depth++) {
            String name = cause.getClass().getSimpleName();
            if (name.contains("ConnectTimeout")
                    || name.contains("ConnectionRequestTimeout")
                    || name.contains("AcquireTimeout")) {
                return false;
            }
            if (cause instanceof SocketTimeoutException) {
                return !"connect timed out".equalsIgnoreCase(cause.getMessage());
            }
            if (cause instanceof HttpTimeoutException
                    || cause instanceof TimeoutException
                    || cause instanceof CancellationException
                    || name.contains("ReadTimeout")
                    || (cause instanceof InterruptedIOException && "timeout".equals(cause.getMessage()))) {
                return true;
            }
            cause = cause.getCause();
        }
        return false;
    }

    @Override
    public String downstreamKey() {
        if (id == null) {
            id = new Hasher().add(UUID.randomUUID().toString()).toId();
        }
        return id.text();
    }

    @Override
    public long fencingNumber() {
        if (policy.mode() != Mode.LOCK || fence == 0) {
            throw new IllegalStateException("Only a call that holds a LOCK has a fencing number");
        }
        return fence;
    }

    @Override
    public void release() {
        released = true;
    }
}
