package dev.idempotent.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The business side: counts what really ran, and lets a test hold a method in the middle. */
public final class Effects {

    private static final Map<String, AtomicInteger> RUNS = new ConcurrentHashMap<>();
    private static final Map<String, CompletableFuture<Boolean>> GATES = new ConcurrentHashMap<>();

    private Effects() {}

    /** Counts a run, and returns which one it is once the gate is open. */
    public static int run(String reference) {
        int run = count(reference);
        gate(reference).join();
        return run;
    }

    /** Counts a run without waiting. */
    public static int count(String reference) {
        return RUNS.computeIfAbsent(reference, unused -> new AtomicInteger()).incrementAndGet();
    }

    public static CompletableFuture<Boolean> gate(String reference) {
        return GATES.getOrDefault(reference, completedFuture(true));
    }

    static int runs(String reference) {
        return RUNS.getOrDefault(reference, new AtomicInteger()).get();
    }

    static CompletableFuture<Boolean> hold(String reference) {
        return GATES.computeIfAbsent(reference, unused -> new CompletableFuture<>());
    }
}
