package dev.idempotent.benchmarks;

import static dev.idempotent.benchmarks.app.Order.SMALL;

import dev.idempotent.benchmarks.app.App;
import dev.idempotent.benchmarks.app.Payments;
import dev.idempotent.servers.RedisServer;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;

/** What every group of comparisons works with. */
record Bench(RedisServer redis) {

    /** Returns a table that empties Redis before each round. */
    Table table(int warmUp, int rounds) {
        return new Table(() -> redis.cli("FLUSHALL"), warmUp, rounds);
    }

    ApplicationContext start(String... properties) {
        return App.start(Stream.concat(Stream.of("spring.data.redis.port=" + redis.port()), Stream.of(properties))
                .toArray(String[]::new));
    }

    static void firstAndReplay(Table table, String setting, Load load, Payments payments) throws Exception {
        table.rate(
                "First call, " + setting,
                load.first(key -> payments.pay(key, SMALL)),
                load.first(key -> payments.floor(key, SMALL)));
        table.rate(
                "Replay, " + setting,
                load.replay(key -> payments.pay(key, SMALL)),
                load.replay(key -> payments.floor(key, SMALL)));
    }
}
