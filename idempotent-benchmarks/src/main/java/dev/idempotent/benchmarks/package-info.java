/** Runs the library and its alternatives in alternating rounds, and reports ratios. */
@NullMarked
package dev.idempotent.benchmarks;

import org.jspecify.annotations.NullMarked;
