/** Runs a method under the engine's decision, and ties its ending to its transaction. */
@NullMarked
package dev.idempotent.spring.guard;

import org.jspecify.annotations.NullMarked;
