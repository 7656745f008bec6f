/** {@code SELECT ... FOR UPDATE}. It needs no library, but each waiting duplicate holds a connection. */
@NullMarked
package dev.idempotent.sample.rowlock;

import org.jspecify.annotations.NullMarked;
