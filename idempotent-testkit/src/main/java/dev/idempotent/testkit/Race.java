package dev.idempotent.testkit;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Starts many calls at the same moment. */
public final class Race {

    private Race() {}

    /** Runs the task on this many threads, giving each its number, and returns the results in that order. */
    public static <T> List<T> run(int runners, IntFunction<T> task) {
        ExecutorService threads = Executors.newFixedThreadPool(runners);
        Phaser start = new Phaser(runners);
        try {
            List<CompletableFuture<T>> results = IntStream.range(0, runners)
                    .mapToObj(runner -> CompletableFuture.supplyAsync(
                            () -> {
                                start.arriveAndAwaitAdvance();
                                return task.apply(runner);
                            },
                            threads))
                    .toList();
            return results.stream().map(CompletableFuture::join).toList();
        } finally {
            threads.shutdownNow();
        }
    }
}
