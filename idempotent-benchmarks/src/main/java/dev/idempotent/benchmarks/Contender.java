package dev.idempotent.benchmarks;

import java.time.Duration;

/** One side of a comparison. */
@FunctionalInterface
interface Contender {

    /** Works for about this long, and says how it went. Any failed call ends the benchmark. */
    Sample run(Duration length) throws Exception;
}
