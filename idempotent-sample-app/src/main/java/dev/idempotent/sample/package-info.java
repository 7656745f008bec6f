/** A small shop. Each package below this one is a way to make an operation idempotent, and can be copied alone. */
@NullMarked
package dev.idempotent.sample;

import org.jspecify.annotations.NullMarked;
