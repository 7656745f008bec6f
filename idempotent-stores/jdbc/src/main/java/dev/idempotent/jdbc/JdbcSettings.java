package dev.idempotent.jdbc;

import dev.idempotent.store.SetupException;
import java.time.Duration;

/**
 * What the SQL store is configured with.
 *
 * @param timeout the longest wait for the database's answer to a statement
 */
public record JdbcSettings(String table, InitializeSchema initializeSchema, Duration timeout) {

    /** Refuses a table name that is not a plain identifier, as it goes into SQL unquoted. */
    public JdbcSettings {
        if (!table.matches("([A-Za-z_]\\w*\\.)?[A-Za-z_]\\w*")) {
            throw new SetupException(
                    "\"" + table + "\" is not a table name.",
                    "Give idempotent.jdbc.table as name or schema.name, in letters, digits and '_'.");
        }
    }

    /** When the store creates its table. */
    public enum InitializeSchema {
        /** On any database. */
        ALWAYS,
        /** On an in-memory database. */
        EMBEDDED,
        /** The application's migrations do it. */
        NEVER
    }
}
