package dev.idempotent.jdbc;

import dev.idempotent.jdbc.Connections.Work;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.KeyStore;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.SetupException;
import dev.idempotent.store.Status;
import dev.idempotent.store.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import javax.sql.DataSource;
import org.springframework.core.NestedExceptionUtils;

/** Keeps records in a table of PostgreSQL, MySQL, MariaDB or H2. Its operations block the calling thread. */
public final class JdbcKeyStore implements KeyStore {

    private final Connections connections;
    private final Claims claims;
    private final Statements sql;
    private final Handover handover;
    private final Cleaner cleaner;

    /**
     * Opens the store.
     *
     * @throws SetupException if the database cannot be reached, is of another kind, or lacks the table
     */
    public JdbcKeyStore(DataSource dataSource, JdbcSettings settings) {
        connections = new Connections(dataSource, settings.timeout());
        try {
            claims = connections.borrow(connection -> {
                Dialect dialect = Dialect.of(connection.getMetaData().getDatabaseProductName());
                Statements statements = new Statements(dialect, settings.table());
                Schema.prepare(connection, dialect, statements, settings);
                return new Claims(dialect, statements, connection.getTransactionIsolation());
            });
        } catch (SQLException | StoreException e) {
            throw new SetupException(
                    "The jdbc store cannot reach its database: "
                            + NestedExceptionUtils.getMostSpecificCause(e).getMessage(),
                    "Check spring.datasource.url, and that the database is running.",
                    e);
        }
        sql = claims.sql();
        handover = new Handover(connections, sql, settings.timeout().dividedBy(2));
        cleaner = new Cleaner(connections, sql);
    }

    @Override
    public CompletionStage<Status> claim(Attempt attempt) {
        return take(attempt, connection -> claims.claim(connection, attempt));
    }

    @Override
    public CompletionStage<Boolean> renew(Attempt attempt) {
        Work<Boolean> renew = update("renew", Row.running(attempt));
        // One timer renews every lease, and must not wait for any of them.
        return attempt.wants(Attempt.Option.JOIN) ? connections.joined(renew) : connections.inBackground(renew);
    }

    @Override
    public CompletionStage<Boolean> complete(Attempt attempt, byte[] result) {
        Row row = Row.done(attempt, result);
        return run(
                attempt, connection -> sql.update(connection, "complete", row) > 0 || claims.insert(connection, row));
    }

    @Override
    public CompletionStage<Boolean> release(Attempt attempt) {
        return run(attempt, update("release", Row.running(attempt)));
    }

    @Override
    public CompletionStage<Status> find(RecordId id) {
        return run(inTransaction(), connection -> {
            Row.Reading seen = claims.read(connection, "select", Row.of(id));
            return seen == null ? Status.ABSENT : seen.status();
        });
    }

    @Override
    public CompletionStage<Boolean> remove(RecordId id) {
        return run(inTransaction(), update("remove", Row.of(id)));
    }

    @Override
    public CompletionStage<Boolean> issue(RecordId id, Fingerprint holder, Duration ttl) {
        return run(inTransaction(), connection -> claims.insert(connection, Row.token(id, holder, ttl)));
    }

    @Override
    public CompletionStage<Status> consume(Attempt attempt) {
        return take(attempt, connection -> claims.spend(connection, attempt));
    }

    @Override
    public CompletionStage<Boolean> restore(Attempt attempt) {
        return run(attempt, update("restore", Row.running(attempt)));
    }

    @Override
    public Set<Trait> traits() {
        return claims.dialect() == Dialect.MYSQL
                ? Set.of(Trait.TRANSACTIONAL, Trait.LOSERS_LOCK)
                : Set.of(Trait.TRANSACTIONAL);
    }

    @Override
    public boolean inTransaction() {
        return connections.inTransaction();
    }

    @Override
    public void close() {
        cleaner.close();
        connections.close();
    }

    Cleaner cleaner() {
        return cleaner;
    }

    private CompletionStage<Status> take(Attempt attempt, Work<Status> claim) {
        return attempt.wants(Attempt.Option.NEXT) ? handover.queue(attempt, claim) : run(attempt, claim);
    }

    private Work<Boolean> update(String statement, Row row) {
        return connection -> sql.update(connection, statement, row) > 0;
    }

    private <T> CompletionStage<T> run(Attempt attempt, Work<T> work) {
        return run(attempt.wants(Attempt.Option.JOIN), work);
    }

    private <T> CompletionStage<T> run(boolean joined, Work<T> work) {
        return joined ? connections.joined(work) : connections.alone(work);
    }
}
