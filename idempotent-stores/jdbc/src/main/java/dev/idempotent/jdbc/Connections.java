package dev.idempotent.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Refusal;
import dev.idempotent.store.Daemons;
import dev.idempotent.store.StoreException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/** Gives each operation a connection: that of the caller's transaction, or else one that commits at once. */
final class Connections implements AutoCloseable {

    private static final int TRIES = 5;
    private static final Method TRANSACTION_ACTIVE = transactionActive();

    private final DataSource dataSource;
    private final int timeout;
    private final ExecutorService workers = Daemons.workers("idempotent-jdbc", 8);
    private final ExecutorService waiters = Daemons.workers("idempotent-jdbc-handover", 64);

    Connections(DataSource dataSource, Duration timeout) {
        this.dataSource = dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
        this.timeout = (int) Math.min(Integer.MAX_VALUE, timeout.toMillis());
    }

    boolean inTransaction() {
        // Under another resource's transaction, Spring binds a connection too, but nothing will commit it.
        return TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                && TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder holder
                && holder.getConnectionHandle() != null
                && (!(holder.getConnectionHandle() instanceof SimpleConnectionHandle)
                        || Boolean.TRUE.equals(ReflectionUtils.invokeMethod(TRANSACTION_ACTIVE, holder)));
    }

    /** Works in the caller's transaction. If that fails, the transaction cannot commit without its record. */
    <T> CompletableFuture<T> joined(Work<T> work) {
        try {
            return completedFuture(inCallers(work));
        } catch (SQLException | RuntimeException e) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    throw new IdempotencyException(
                            Refusal.STORE_UNAVAILABLE,
                            "the record could not be written, so the transaction is rolled back",
                            null,
                            null,
                            e);
                }
            });
            return failedFuture(e);
        }
    }

    /** Works in the caller's transaction, and leaves a failure to the caller. */
    <T> T inCallers(Work<T> work) throws SQLException {
        Connection connection = DataSourceUtils.getConnection(dataSource);
        try {
            return withTimeout(connection, work);
        } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
        }
    }

    /** Works outside any transaction. */
    <T> CompletableFuture<T> alone(Work<T> work) {
        // Threads that each hold a connection and wait for a second would drain the pool for good. These can give up.
        return alone(work, TransactionSynchronizationManager.getResourceMap().isEmpty() ? Runnable::run : workers);
    }

    /** Works outside any transaction, on another thread. */
    <T> CompletableFuture<T> inBackground(Work<T> work) {
        return alone(work, workers);
    }

    /** Works outside any transaction, on a thread that it may keep waiting without holding up renewals. */
    <T> CompletableFuture<T> onOwnThread(Work<T> work) {
        return alone(work, waiters);
    }

    private <T> CompletableFuture<T> alone(Work<T> work, Executor executor) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        executor.execute(() -> {
            try {
                if (!answer.isDone()) {
                    answer.complete(borrow(connection -> withTimeout(connection, same -> retrying(same, work))));
                }
            } catch (SQLException | RuntimeException e) {
                answer.completeExceptionally(e);
            }
        });
        return answer;
    }

    /** Lends a connection in auto-commit mode. */
    <T> T borrow(Work<T> work) throws SQLException {
        Connection borrowed;
        try {
            borrowed = dataSource.getConnection();
        } catch (SQLException e) {
            throw StoreException.notRun("No connection to the database is available", e);
        }
        try (Connection connection = borrowed) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(true);
            try {
                return work.run(connection);
            } finally {
                if (!connection.isClosed()) {
                    connection.setAutoCommit(autoCommit);
                }
            }
        }
    }

    private <T> T withTimeout(Connection connection, Work<T> work) throws SQLException {
        int before = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, timeout);
        try {
            return work.run(connection);
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, before);
            }
        }
    }

    private static <T> T retrying(Connection connection, Work<T> work) throws SQLException {
        for (int tries = 1; ; tries++) {
            try {
                return work.run(connection);
            } catch (SQLException e) {
                if (tries == TRIES || !Dialect.isConflict(e)) {
                    throw e;
                }
            }
        }
    }

    private static Method transactionActive() {
        Method method = requireNonNull(ReflectionUtils.findMethod(ConnectionHolder.class, "isTransactionActive"));
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    @Override
    public void close() {
        workers.shutdown();
        waiters.shutdown();
    }

    /** Something to do with a connection. */
    @FunctionalInterface
    interface Work<T> {
        T run(Connection connection) throws SQLException;
    }
}
