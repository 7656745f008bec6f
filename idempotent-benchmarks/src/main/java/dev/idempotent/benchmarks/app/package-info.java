/** The application under measurement, with the hand-written baseline beside the annotation. */
@NullMarked
package dev.idempotent.benchmarks.app;

import org.jspecify.annotations.NullMarked;
