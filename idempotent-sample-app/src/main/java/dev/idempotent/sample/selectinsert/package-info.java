/** Select, then insert, for a table that cannot have a unique index. Without the lock, two calls both find nothing. */
@NullMarked
package dev.idempotent.sample.selectinsert;

import org.jspecify.annotations.NullMarked;
