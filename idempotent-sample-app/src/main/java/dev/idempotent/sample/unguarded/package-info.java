/** No guard, for contrast. */
@NullMarked
package dev.idempotent.sample.unguarded;

import org.jspecify.annotations.NullMarked;
