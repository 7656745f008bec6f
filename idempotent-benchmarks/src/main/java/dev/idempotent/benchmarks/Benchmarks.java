package dev.idempotent.benchmarks;

import dev.idempotent.servers.RedisServer;

/** Runs one group of comparisons. Each has a JVM of its own, so that one's profile does not shape another's code. */
public final class Benchmarks {

    private Benchmarks() {}

    /** Runs the named group. */
    public static void main(String[] arguments) throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            Targets targets = new Targets(new Bench(redis));
            Breadth breadth = new Breadth(new Bench(redis));
            switch (arguments[0]) {
                case "beans" -> targets.beans();
                case "http" -> targets.http();
                case "listener" -> breadth.listener();
                case "tokens" -> targets.tokensAndLocks();
                case "postgres" -> targets.postgres();
                case "idle" -> targets.unannotated();
                case "wide" -> breadth.wide();
                case "clients" -> breadth.clients();
                case "sizes" -> breadth.sizes();
                case "virtual" -> breadth.virtualThreads();
                default -> throw new IllegalArgumentException("There is no group named " + arguments[0]);
            }
        }
        System.exit(0);
    }
}
