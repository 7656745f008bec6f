package dev.idempotent.benchmarks;

import static dev.idempotent.benchmarks.Load.MANY;
import static dev.idempotent.benchmarks.Load.ONE;
import static dev.idempotent.benchmarks.app.Order.SMALL;

import dev.idempotent.IdempotentTokens;
import dev.idempotent.benchmarks.app.App;
import dev.idempotent.benchmarks.app.Ledger;
import dev.idempotent.benchmarks.app.Payments;
import dev.idempotent.servers.Http;
import dev.idempotent.servers.RedisServer;
import dev.idempotent.servers.Servers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.util.Assert;
import tools.jackson.databind.json.JsonMapper;

/** The comparisons that have a target. */
final class Targets {

    private final Bench bench;
    private final RedisServer redis;
    private final Table table;

    Targets(Bench bench) {
        this.bench = bench;
        this.redis = bench.redis();
        this.table = bench.table(4, 21);
    }

    void beans() throws Exception {
        Payments payments = bench.start().getBean(Payments.class);
        Bench.firstAndReplay(table, "bean method, 64 threads", MANY, payments);
        Bench.firstAndReplay(table, "bean method, 1 thread", ONE, payments);
    }

    void http() throws Exception {
        try (Server server = new Server(redis)) {
            server.warmUp("/idempotent", "/floor", "/unguarded");
            Contender unguarded = server.first("/unguarded", 64, SMALL);
            table.cost(
                    "First call, HTTP, 64 connections",
                    server.first("/idempotent", 64, SMALL),
                    server.first("/floor", 64, SMALL),
                    unguarded);
            table.cost(
                    "Replay, HTTP, 64 connections",
                    server.replay("/idempotent", 64, SMALL, 200),
                    server.replay("/floor", 64, SMALL, 200),
                    unguarded);

            try (Server webFlux = new Server(redis, "tomcat", "--spring.main.web-application-type=reactive")) {
                webFlux.warmUp("/mono/idempotent", "/mono/unguarded");
                bench.table(2, 5)
                        .cost(
                                "First call, WebFlux against Spring MVC, 64 connections",
                                webFlux.first("/mono/idempotent", 64, SMALL),
                                webFlux.first("/mono/unguarded", 64, SMALL),
                                server.first("/idempotent", 64, SMALL),
                                unguarded);
            }

            redis.cli("FLUSHALL");
            long empty = redis.info("used_memory");
            server.first("/idempotent", 64, SMALL).run(Duration.ofSeconds(4));
            long records = Long.parseLong(redis.cli("DBSIZE"));
            int body = Http.post("/idempotent")
                    .key("size")
                    .json(JsonMapper.shared().writeValueAsString(SMALL))
                    .send(server.port())
                    .text()
                    .length();
            Table.print(
                    "Redis memory, " + body + "-byte JSON response",
                    (redis.info("used_memory") - empty) / records + " bytes a record, over " + records,
                    "",
                    "");
        }
    }

    /** Two JVMs that run the same code differ by some percent, so each side takes turns among several. */
    void unannotated() throws Exception {
        List<Server> servers = new ArrayList<>();
        try {
            for (int pair = 0; pair < 5; pair++) {
                servers.add(new Server(redis));
                servers.add(new Server(redis, "idempotent-spring-boot-starter"));
            }
            for (Server server : servers) {
                server.warmUp("/unguarded");
            }
            new Table(() -> {}, 5, 25)
                    .rate("Unannotated endpoint, 64 connections", everyOther(servers, 0), everyOther(servers, 1));
        } finally {
            servers.forEach(Server::close);
        }
    }

    private static Contender everyOther(List<Server> servers, int first) {
        AtomicInteger turn = new AtomicInteger(first);
        return length -> servers.get(turn.getAndAdd(2) % servers.size())
                .first("/unguarded", 64, SMALL)
                .run(length);
    }

    void tokensAndLocks() throws Exception {
        ApplicationContext app = bench.start();
        Payments payments = app.getBean(Payments.class);
        IdempotentTokens tokens = app.getBean(IdempotentTokens.class);
        StringRedisTemplate template = app.getBean(StringRedisTemplate.class);
        RedisScript<Long> spend = RedisScript.of(App.script("get-del.lua"), Long.class);
        table.rate(
                "Issue and spend a token, 64 threads",
                MANY.first(key -> payments.register(tokens.issue().token(), SMALL)),
                MANY.first(key -> {
                    String token = "token:" + UUID.randomUUID();
                    template.opsForValue().set(token, "1", Duration.ofMinutes(30));
                    Assert.state(
                            Long.valueOf(1).equals(template.execute(spend, List.of(token))), "The token is missing");
                }));

        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + redis.address());
        RedissonClient redisson = Redisson.create(config);
        RedisLockRegistry registry = new RedisLockRegistry(app.getBean(RedisConnectionFactory.class), "locks");
        table.rate(
                "`LOCK`, distinct keys, 64 threads",
                MANY.first(key -> payments.lock(key, SMALL)),
                MANY.first(key -> lockAndUnlock(redisson.getLock(key))),
                MANY.first(key -> lockAndUnlock(registry.obtain(key))));
    }

    private static void lockAndUnlock(Lock lock) {
        Assert.state(lock.tryLock(), "The lock is taken");
        lock.unlock();
    }

    void postgres() throws Exception {
        Ledger ledger = bench.start(
                        "database=" + Servers.postgres(),
                        "idempotent.store=jdbc",
                        "idempotent.jdbc.initialize-schema=always")
                .getBean(Ledger.class);
        for (Load load : List.of(Load.of(8), ONE)) {
            table.cost(
                    "PostgreSQL, one insert, " + load.threads() + (load.threads() == 1 ? " thread" : " threads"),
                    load.first(key -> ledger.idempotent(key, SMALL)),
                    load.first(key -> ledger.byHand(key, SMALL)),
                    load.first(key -> ledger.unguarded(key, SMALL)));
        }
    }
}
