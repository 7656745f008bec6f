/** A deduplication table: the record commits with the business row, so even a crash leaves exactly one refund. */
@NullMarked
package dev.idempotent.sample.dedup;

import org.jspecify.annotations.NullMarked;
