/** The SQL store, which can write its records in the application's own transaction. */
@NullMarked
package dev.idempotent.jdbc;

import org.jspecify.annotations.NullMarked;
