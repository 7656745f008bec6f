/** An {@code Idempotency-Key} header: a retry gets the first response. */
@NullMarked
package dev.idempotent.sample.replay;

import org.jspecify.annotations.NullMarked;
