package dev.idempotent.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.idempotent.jdbc.Connections.Work;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Status;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Passes a record from a transaction that is about to roll back to a second connection. That one queues for the lock on
 * the record beforehand, and other claims never wait, so none of them can come in between.
 */
record Handover(Connections connections, Statements sql, Duration patience) {

    /** Starts a claim that waits for this thread's transaction, and returns once it is waiting. */
    CompletableFuture<Status> queue(Attempt attempt, Work<Status> claim) {
        CompletableFuture<Long> session = new CompletableFuture<>();
        CompletableFuture<Status> answer = connections.onOwnThread(connection -> {
            connection.setAutoCommit(false);
            try {
                long id = sql.query(connection, "session", Row.running(attempt), (row, number) -> row.getLong(1))
                        .get(0);
                session.complete(id);
                if (session.isCancelled()) {
                    return Status.BUSY;
                }
                awaitRecord(connection, attempt);
                Status status = claim.run(connection);
                connection.commit();
                return status;
            } finally {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        });
        long deadline = System.nanoTime() + patience.toNanos();
        for (boolean queued = false; !queued && !answer.isDone() && deadline - System.nanoTime() > 0; ) {
            queued = session.isDone() && isWaiting(session.join());
            LockSupport.parkNanos(MILLISECONDS.toNanos(1));
        }
        // If the pool has had no connection to spare, the rollback cannot wait for one.
        if (session.cancel(false)) {
            answer.complete(Status.BUSY);
        }
        return answer;
    }

    private void awaitRecord(Connection connection, Attempt attempt) throws SQLException {
        try {
            sql.execute(connection, "wait-for-record", Row.running(attempt));
        } catch (SQLException e) {
            if (!Dialect.isDuplicate(e)) {
                throw e;
            }
        }
    }

    /** A transaction that cannot be asked has lost its locks, so there is nothing left to wait for. */
    private boolean isWaiting(long session) {
        try {
            return connections.inCallers(
                    connection -> !sql.query(connection, "is-waiting", name -> session, (row, number) -> number)
                            .isEmpty());
        } catch (SQLException ended) {
            return true;
        }
    }
}
