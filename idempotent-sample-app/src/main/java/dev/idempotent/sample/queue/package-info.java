/** A buffer queue: every request is accepted at once, the consumer drops the duplicates, and the client polls. */
@NullMarked
package dev.idempotent.sample.queue;

import org.jspecify.annotations.NullMarked;
