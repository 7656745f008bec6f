package dev.idempotent.spring.guard;

import static java.util.Objects.requireNonNull;

import dev.idempotent.engine.Commit;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.Status;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** One write transaction: the calls that ended in it, and what became of it. */
final class TransactionScope implements TransactionSynchronization {

    private static final boolean JDBC = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionHolder", TransactionScope.class.getClassLoader());

    private static final long HANDOVER_NANOS = Duration.ofSeconds(1).toNanos();

    private final Map<RecordId, Held> held = new LinkedHashMap<>();
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>(2);
    private Consumer<Commit> watcher = commit -> {};
    private boolean watched;
    private List<Connection> connections = List.of();
    private CompletableFuture<?> handovers = CompletableFuture.completedFuture(true);
    private boolean committing;
    private boolean unopposed;
    private boolean closed;

    private TransactionScope() {}

    /** Returns the scope of this thread's write transaction, or null if there is none that can still be written in. */
    static @Nullable TransactionScope current() {
        if (!TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            return null;
        }
        TransactionScope scope =
                (TransactionScope) TransactionSynchronizationManager.getResource(TransactionScope.class);
        if (scope == null) {
            scope = new TransactionScope();
            scope.resume();
            TransactionSynchronizationManager.registerSynchronization(scope);
        }
        return scope.closed ? null : scope;
    }

    @Nullable Held held(RecordId id) {
        return held.get(id);
    }

    void hold(RecordId id, Held call) {
        if (held.isEmpty()) {
            // This scope hears of a commit first, when a later callback can still turn it into a rollback.
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    unopposed = true;
                }
            });
        }
        held.put(id, call);
    }

    void watch(Consumer<Commit> watcher) {
        this.watcher = watcher;
        this.watched = true;
    }

    /** Called just before the commit is sent. Calls made from then on, in after-commit callbacks, are outside it. */
    void close() {
        closed = true;
        if (JDBC && (watched || !held.isEmpty())) {
            connections = Jdbc.connections();
        }
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        TransactionSynchronizationManager.unbindResourceIfPossible(TransactionScope.class);
    }

    @Override
    public void resume() {
        TransactionSynchronizationManager.bindResource(TransactionScope.class, this);
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, held.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        List<RecordId> undone = held.keySet().stream()
                .skip(savepoints.getOrDefault(savepoint, 0))
                .toList();
        for (RecordId id : undone) {
            Held call = requireNonNull(held.remove(id));
            var unused = call.beforeRollback.get();
            call.onEnd.accept(Commit.ROLLED_BACK);
        }
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        committing = true;
    }

    @Override
    public void beforeCompletion() {
        if (!unopposed) {
            beforeRollback();
        }
    }

    /** Each handover takes a connection. A large batch runs out of them, and must not wait for one again and again. */
    void beforeRollback() {
        long start = System.nanoTime();
        handovers = CompletableFuture.allOf(held.values().stream()
                .takeWhile(call -> System.nanoTime() - start < HANDOVER_NANOS)
                .map(call -> call.beforeRollback.get())
                .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public void afterCompletion(int status) {
        suspend();
        Commit commit = outcome(status);
        watcher.accept(commit);
        handovers.join();
        held.values().forEach(call -> call.onEnd.accept(commit));
    }

    /**
     * Spring reports a rollback for a commit that the database refused, but under JPA also for one whose answer was
     * lost. A database that refused is still connected.
     */
    private Commit outcome(int status) {
        if (status == STATUS_COMMITTED) {
            return Commit.COMMITTED;
        }
        if (!committing && !closed) {
            return Commit.ROLLED_BACK;
        }
        boolean refused = connections.isEmpty()
                ? status == STATUS_ROLLED_BACK
                : connections.stream().allMatch(TransactionScope::isAlive);
        return refused ? Commit.ROLLED_BACK : Commit.IN_DOUBT;
    }

    private static boolean isAlive(Connection connection) {
        try {
            return connection.isValid(2);
        } catch (SQLException e) {
            return false;
        }
    }

    /**
     * A call that has ended, and whose record waits for the transaction.
     *
     * @param status what a duplicate in the same transaction finds
     * @param beforeRollback returns what to wait for once the rollback is over
     */
    record Held(Status status, long fence, Supplier<CompletableFuture<?>> beforeRollback, Consumer<Commit> onEnd) {}

    /** Loaded only if Spring JDBC is there. */
    private static final class Jdbc {
        static List<Connection> connections() {
            return TransactionSynchronizationManager.getResourceMap().values().stream()
                    .flatMap(resource ->
                            resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null
                                    ? Stream.of(holder.getConnection())
                                    : Stream.empty())
                    .toList();
        }
    }
}
