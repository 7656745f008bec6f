package dev.idempotent.jdbc;

import dev.idempotent.store.Daemons;
import dev.idempotent.store.StoreException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;

/** Deletes expired rows in short transactions. It skips locked rows, so every instance can run one. */
final class Cleaner implements AutoCloseable {

    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final Connections connections;
    private final Statements sql;
    private final ScheduledExecutorService timer = Daemons.timer("idempotent-jdbc-cleaner");

    Cleaner(Connections connections, Statements sql) {
        this.connections = connections;
        this.sql = sql;
        Daemons.repeat(timer, INTERVAL, this::clean);
    }

    /** Deletes batches until none is left, resting after each for as long as it took. */
    void clean() {
        try {
            for (long start = System.nanoTime();
                    !timer.isShutdown() && connections.borrow(this::deleteBatch) > 0;
                    start = System.nanoTime()) {
                LockSupport.parkNanos(System.nanoTime() - start);
            }
        } catch (SQLException e) {
            throw StoreException.inDoubt("Expired records could not be deleted", e);
        }
    }

    private int deleteBatch(Connection connection) throws SQLException {
        Long now = sql.query(connection, "clock", Map.<String, Object>of()::get, (row, number) -> row.getLong(1))
                .get(0);
        int isolation = connection.getTransactionIsolation();
        // At a higher level, InnoDB would lock the gaps that new records go into.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
        try (PreparedStatement delete = sql.prepare(connection, "delete")) {
            List<String> ids = sql.query(connection, "expired", parameter -> now, (row, number) -> row.getString(1));
            for (String id : ids) {
                sql.bind(delete, "delete", parameter -> id);
                delete.addBatch();
            }
            delete.executeBatch();
            connection.commit();
            return ids.size();
        } finally {
            connection.rollback();
            connection.setAutoCommit(true);
            connection.setTransactionIsolation(isolation);
        }
    }

    @Override
    public void close() {
        timer.shutdown();
    }
}
