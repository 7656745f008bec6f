package dev.idempotent.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.idempotent.jdbc.Row.Reading;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Entry;
import dev.idempotent.store.Status;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.support.DataAccessUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Takes records and tokens without ever waiting for another transaction, or spoiling the caller's. */
record Claims(Dialect dialect, Statements sql, int defaultIsolation) {

    private static final int ROUNDS = 4;

    Status claim(Connection connection, Attempt attempt) throws SQLException {
        Status status = withoutWaiting(connection, attempt, same -> {
            Status answer = null;
            // A failed round can fix the transaction's snapshot, which would then hide the last lock holder's writes.
            int rounds = attempt.wants(Attempt.Option.JOIN) && attempt.wants(Attempt.Option.FENCE) ? 1 : ROUNDS;
            for (int round = 0; answer == null && round < rounds; round++) {
                answer = tryClaim(same, attempt);
            }
            return answer == null ? Status.BUSY : answer;
        });
        if (!(status instanceof Status.Acquired) || !attempt.wants(Attempt.Option.FENCE)) {
            return status;
        }
        // Drawn once the row is ours, so that no earlier owner can have drawn later.
        return sql
                .query(connection, "fence", Row.running(attempt), (row, number) ->
                        (Status) new Status.Acquired(row.getLong(1)))
                .stream()
                .findFirst()
                .orElse(Status.BUSY);
    }

    Status spend(Connection connection, Attempt attempt) throws SQLException {
        return withoutWaiting(connection, attempt, same -> {
            Row row = Row.running(attempt);
            Reading seen = latest(same, row);
            if (seen == null || !seen.entry().isTokenOf(attempt, seen.now())) {
                return Status.ABSENT;
            }
            if (seen.entry().state() == Entry.State.SPENT) {
                return seen.entry().owner().equals(attempt.owner()) ? Status.ACQUIRED : seen.status();
            }
            return write(same, "spend", row.replacing(seen.entry())) ? Status.ACQUIRED : Status.BUSY;
        });
    }

    /** Inserts a row unless there is one, and returns whether the row is now the given one. */
    boolean insert(Connection connection, Row row) throws SQLException {
        if (!write(connection, "insert", row)) {
            return false;
        }
        Reading seen = dialect.countsInserts() ? null : latest(connection, row);
        return seen == null
                || (seen.entry().state() == row.state() && seen.entry().owner().equals(row.owner()));
    }

    @Nullable Reading read(Connection connection, String statement, Row row) throws SQLException {
        return DataAccessUtils.singleResult(sql.query(connection, statement, row, Row::read));
    }

    /** Returns null if the row changed meanwhile, or is hidden. */
    private @Nullable Status tryClaim(Connection connection, Attempt attempt) throws SQLException {
        Row row = Row.running(attempt);
        if (write(connection, "insert", row) && dialect.countsInserts()) {
            return Status.ACQUIRED;
        }
        Reading seen = latest(connection, row);
        if (seen == null) {
            return null;
        }
        if (seen.entry().is(Entry.State.RUNNING, attempt)) {
            return Status.ACQUIRED;
        }
        if (!seen.entry().yieldsTo(attempt, seen.now())) {
            return seen.status();
        }
        if (write(connection, "replace", row.replacing(seen.entry()))) {
            return Status.ACQUIRED;
        }
        // What holds an expired row may be only the cleaner, which is soon done with it.
        LockSupport.parkNanos(MILLISECONDS.toNanos(15));
        return null;
    }

    /** Reads the row as it is now or, while another transaction holds it, as it was last committed. */
    private @Nullable Reading latest(Connection connection, Row row) throws SQLException {
        try {
            return read(connection, "select-latest", row);
        } catch (SQLException e) {
            if (!dialect.isLocked(e)) {
                throw e;
            }
            return read(connection, "select", row);
        }
    }

    private boolean write(Connection connection, String statement, Row row) throws SQLException {
        try {
            return sql.update(connection, statement, row) > 0;
        } catch (SQLException e) {
            if (!dialect.isLocked(e) && !Dialect.isDuplicate(e)) {
                throw e;
            }
            return false;
        }
    }

    private Status withoutWaiting(Connection connection, Attempt attempt, Connections.Work<Status> work)
            throws SQLException {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        Savepoint savepoint = attempt.wants(Attempt.Option.JOIN)
                        && dialect.needsSavepoint(isolation == null ? defaultIsolation : isolation)
                ? connection.setSavepoint()
                : null;
        sql.execute(connection, "stop-waiting");
        try {
            Status status = work.run(connection);
            if (savepoint != null) {
                connection.releaseSavepoint(savepoint);
            }
            return status;
        } catch (SQLException e) {
            if (savepoint != null && Dialect.isConflict(e)) {
                // The row is newer than this transaction's snapshot, so only a later one can see what it says.
                connection.rollback(savepoint);
            } else if (!dialect.isLocked(e)) {
                throw e;
            }
            return Status.BUSY;
        } finally {
            if (!connection.isClosed()) {
                sql.execute(connection, "wait-again");
            }
        }
    }
}
