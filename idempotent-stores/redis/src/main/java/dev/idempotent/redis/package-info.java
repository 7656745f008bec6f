/** The Redis store: one Lua script, shared between concurrent calls in batches. */
@NullMarked
package dev.idempotent.redis;

import org.jspecify.annotations.NullMarked;
