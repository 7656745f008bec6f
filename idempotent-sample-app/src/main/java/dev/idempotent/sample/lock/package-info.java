/** A distributed lock. It only makes calls take turns, so each must check the order's state once it has its turn. */
@NullMarked
package dev.idempotent.sample.lock;

import org.jspecify.annotations.NullMarked;
