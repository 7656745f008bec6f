/** A scheduled job. Its period is its key, so it runs once a day on any number of instances. */
@NullMarked
package dev.idempotent.sample.job;

import org.jspecify.annotations.NullMarked;
