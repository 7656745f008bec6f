package dev.idempotent.jdbc;

import dev.idempotent.store.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.stream.IntStream;

/** What differs between databases, beyond the SQL in the properties file of the same name. */
enum Dialect {
    POSTGRESQL(),
    /** Lock wait timeout. */
    MYSQL(1205),
    /** Lock timeout, and concurrent update. */
    H2(50200, 90131);

    @SuppressWarnings("ImmutableEnumChecker") // Never changed.
    private final int[] lockedCodes;

    Dialect(int... lockedCodes) {
        this.lockedCodes = lockedCodes;
    }

    static Dialect of(String product) {
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default ->
                throw new SetupException(
                        "The jdbc store has no dialect for " + product + ".",
                        "Use PostgreSQL, MySQL, MariaDB or H2, or another idempotent.store.");
        };
    }

    String fileName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether an insert that counts one row did insert it. Connector/J also counts a row that was left alone. */
    boolean countsInserts() {
        return this != MYSQL;
    }

    /** Whether a claim at this isolation level can fail in a way that only a savepoint recovers from. */
    boolean needsSavepoint(int isolation) {
        return this == POSTGRESQL && isolation > Connection.TRANSACTION_READ_COMMITTED;
    }

    /** Whether the statement met another transaction's lock, and this transaction is none the worse for it. */
    boolean isLocked(SQLException e) {
        return IntStream.of(lockedCodes).anyMatch(code -> code == e.getErrorCode());
    }

    static boolean isDuplicate(SQLException e) {
        return "23505".equals(e.getSQLState());
    }

    /** Whether it was a deadlock or a serialisation failure, after which a new transaction may succeed. */
    static boolean isConflict(SQLException e) {
        return e.getSQLState() != null && e.getSQLState().startsWith("40");
    }
}
