package dev.idempotent.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures contenders in alternating rounds, and prints each comparison as a row of Markdown. */
final class Table {

    private static final Duration ROUND = Duration.ofSeconds(1);

    private final Runnable reset;
    private final int warmUp;
    private final int rounds;

    /** Takes what empties the store before each round. */
    Table(Runnable reset, int warmUp, int rounds) {
        this.reset = reset;
        this.warmUp = warmUp;
        this.rounds = rounds;
    }

    /** Compares calls a second with the fastest of the others. */
    void rate(String work, Contender ours, Contender... others) throws Exception {
        List<List<Sample>> results =
                measure(work, Stream.concat(Stream.of(ours), Stream.of(others)).toList());
        if (!results.isEmpty()) {
            int best = IntStream.range(1, others.length + 1)
                    .boxed()
                    .max(Comparator.comparing(side -> median(results, side).rate()))
                    .orElseThrow();
            print(
                    work,
                    median(results, 0),
                    median(results, best),
                    ratio(
                            results,
                            round -> round.get(0).rate() / round.get(best).rate()));
        }
    }

    /** Compares what each guard adds to an unguarded call. */
    void cost(String work, Contender ours, Contender other, Contender unguarded) throws Exception {
        cost(work, ours, unguarded, other, unguarded);
    }

    /** Compares what each guard adds to an unguarded call of its own kind. */
    void cost(String work, Contender ours, Contender ourBase, Contender other, Contender otherBase) throws Exception {
        List<Contender> sides =
                Stream.of(ours, other, ourBase, otherBase).distinct().toList();
        List<List<Sample>> results = measure(work, sides);
        if (!results.isEmpty()) {
            ToDoubleFunction<List<Sample>> ourCost = round -> round.get(0).costOver(round.get(2));
            ToDoubleFunction<List<Sample>> otherCost = round -> round.get(1).costOver(round.get(sides.size() - 1));
            print(
                    work,
                    withCost(results, 0, ourCost),
                    withCost(results, 1, otherCost),
                    ratio(results, round -> otherCost.applyAsDouble(round) / ourCost.applyAsDouble(round)));
        }
    }

    /** Reports a rate that has nothing to be compared with. */
    void alone(String work, Contender ours) throws Exception {
        List<List<Sample>> results = measure(work, List.of(ours));
        if (!results.isEmpty()) {
            print(work, median(results, 0), "", "");
        }
    }

    static void print(Object... cells) {
        System.out.println(Stream.of(cells).map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |")));
    }

    /** Returns the samples by round and then by side, or none if the system property "only" rules the work out. */
    private List<List<Sample>> measure(String work, List<Contender> sides) throws Exception {
        List<List<Sample>> results = new ArrayList<>();
        boolean wanted =
                Pattern.compile(System.getProperty("only", "")).matcher(work).find();
        for (int round = -warmUp; wanted && round < rounds; round++) {
            Sample[] samples = new Sample[sides.size()];
            for (int turn = 0; turn < sides.size(); turn++) {
                int side = Math.floorMod(round + turn, sides.size());
                reset.run();
                samples[side] = sides.get(side).run(ROUND);
            }
            if (round >= 0) {
                results.add(List.of(samples));
            }
        }
        return results;
    }

    private static Sample median(List<List<Sample>> results, int side) {
        return Sample.median(results.stream().map(round -> round.get(side)).toList());
    }

    private static String withCost(List<List<Sample>> results, int side, ToDoubleFunction<List<Sample>> cost) {
        return String.format(Locale.ROOT, "%s, adds %,.1f µs", median(results, side), Sample.median(results, cost));
    }

    private static String ratio(List<List<Sample>> results, ToDoubleFunction<List<Sample>> ratio) {
        DoubleSummaryStatistics range = results.stream().mapToDouble(ratio).summaryStatistics();
        return String.format(
                Locale.ROOT, "**%.2fx** (%.2f to %.2f)", Sample.median(results, ratio), range.getMin(), range.getMax());
    }
}
