/** A unique index. It needs no library, where the operation is one insert with a natural key. */
@NullMarked
package dev.idempotent.sample.unique;

import org.jspecify.annotations.NullMarked;
