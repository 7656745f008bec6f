package dev.idempotent.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One round of one contender: calls a second, and latencies in microseconds. */
record Sample(double rate, double p50, double p99) {

    static Sample median(List<Sample> rounds) {
        return new Sample(median(rounds, Sample::rate), median(rounds, Sample::p50), median(rounds, Sample::p99));
    }

    static <T> double median(List<T> values, ToDoubleFunction<T> measure) {
        return values.stream()
                .mapToDouble(measure)
                .sorted()
                .skip(values.size() / 2)
                .findFirst()
                .orElseThrow();
    }

    /** Returns the microseconds of machine time that a call takes beyond an unguarded one. */
    double costOver(Sample unguarded) {
        return 1e6 / rate - 1e6 / unguarded.rate;
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%,.0f/s (%s / %s)", rate, millis(p50), millis(p99));
    }

    static String millis(double micros) {
        return new BigDecimal(micros / 1000, new MathContext(2)).toPlainString();
    }
}
