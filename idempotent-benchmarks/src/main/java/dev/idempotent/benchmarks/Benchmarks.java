package dev.idempotent.benchmarks;

import static dev.idempotent.benchmarks.app.Order.SMALL;

import dev.idempotent.IdempotentCall;
import dev.idempotent.IdempotentTemplate;
import dev.idempotent.IdempotentTokens;
import dev.idempotent.benchmarks.app.App;
import dev.idempotent.benchmarks.app.Ledger;
import dev.idempotent.benchmarks.app.Order;
import dev.idempotent.benchmarks.app.Payments;
import dev.idempotent.benchmarks.app.Queues;
import dev.idempotent.benchmarks.app.Receipt;
import dev.idempotent.servers.Http;
import dev.idempotent.servers.RedisCluster;
import dev.idempotent.servers.RedisServer;
import dev.idempotent.servers.Servers;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.Lock;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;
import tools.jackson.databind.json.JsonMapper;

/** The comparisons. Each group is run in a JVM of its own, so that one's profile does not shape another's code. */
public final class Benchmarks {

    private static final Load ONE = Load.of(1);
    private static final Load MANY = Load.of(64);

    private final RedisServer redis;
    private final Table table;
    private final Table quick;

    private Benchmarks(RedisServer redis) {
        this.redis = redis;
        Runnable reset = () -> redis.cli("FLUSHALL");
        this.table = new Table(reset, 4, 5);
        this.quick = new Table(reset, 1, 3);
    }

    /** Runs the named group. */
    public static void main(String[] arguments) throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            Benchmarks benchmarks = new Benchmarks(redis);
            switch (arguments[0]) {
                case "beans" -> benchmarks.beans();
                case "http" -> benchmarks.http();
                case "listener" -> benchmarks.listener();
                case "tokens" -> benchmarks.tokensAndLocks();
                case "postgres" -> benchmarks.postgres();
                case "idle" -> benchmarks.unannotated();
                case "wide" -> benchmarks.wide();
                case "clients" -> benchmarks.clients();
                case "sizes" -> benchmarks.sizes();
                case "virtual" -> benchmarks.virtualThreads();
                default -> throw new IllegalArgumentException("There is no group named " + arguments[0]);
            }
        }
        System.exit(0);
    }

    private void beans() throws Exception {
        Payments payments = start().getBean(Payments.class);
        firstAndReplay(table, "bean method, 64 threads", MANY, payments);
        firstAndReplay(table, "bean method, 1 thread", ONE, payments);
    }

    private void http() throws Exception {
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
                new Table(() -> redis.cli("FLUSHALL"), 2, 5)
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

    private void unannotated() throws Exception {
        try (Server with = new Server(redis);
                Server without = new Server(redis, "idempotent-spring-boot-starter")) {
            with.warmUp("/unguarded");
            without.warmUp("/unguarded");
            new Table(() -> {}, 5, 15)
                    .rate(
                            "Unannotated endpoint, 64 connections",
                            with.first("/unguarded", 64, SMALL),
                            without.first("/unguarded", 64, SMALL));
        }
    }

    private void tokensAndLocks() throws Exception {
        ApplicationContext app = start();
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

    private void listener() throws Exception {
        Queues queues = start("queues=true").getBean(Queues.class);
        Load senders = Load.of(16);
        table.cost(
                "JMS listener, 16 consumers",
                senders.first(key -> queues.deliver("idempotent", key)),
                senders.first(key -> queues.deliver("floor", key)),
                senders.first(key -> queues.deliver("unguarded", key)));
    }

    private void postgres() throws Exception {
        Ledger ledger = start(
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

    private void wide() throws Exception {
        ApplicationContext app = start("idempotent.memory.max-size=1GB");
        Payments payments = app.getBean(Payments.class);
        IdempotentTemplate template = app.getBean(IdempotentTemplate.class);
        Receipt receipt = payments.pay("receipt", SMALL);
        Contender floor = MANY.first(key -> payments.floor(key, SMALL));
        table.rate("`DEBOUNCE`, 64 threads", MANY.first(key -> payments.debounce(key, SMALL)), floor);
        quick.rate(
                "First call, template, 64 threads",
                MANY.first(key -> template.execute(
                        IdempotentCall.of("pay", key).fingerprint(SMALL), Receipt.class, () -> receipt)),
                floor);
        firstAndReplay(quick, "200 threads", Load.of(200), payments);
        quick.alone("First call, memory store, 1 thread", ONE.first(key -> payments.payInMemory(key, SMALL)));
        quick.alone(
                "Waiter on another instance: from the method's return to the replay",
                new WakeUp(template, start().getBean(IdempotentTemplate.class)));
    }

    private void clients() throws Exception {
        firstAndReplay(
                table,
                "Jedis, 64 threads",
                MANY,
                start("spring.data.redis.client-type=jedis").getBean(Payments.class));
        try (RedisCluster cluster = new RedisCluster(0)) {
            Payments payments = App.start("spring.data.redis.cluster.nodes=" + String.join(",", cluster.addresses()))
                    .getBean(Payments.class);
            firstAndReplay(
                    new Table(
                            () -> IntStream.range(0, 3)
                                    .forEach(node -> cluster.node(node).cli("FLUSHALL")),
                            4,
                            5),
                    "Cluster of 3, 64 threads",
                    MANY,
                    payments);
        }
    }

    private void virtualThreads() throws Exception {
        firstAndReplay(
                table,
                "1,000 virtual threads, JDK " + Runtime.version().feature(),
                Load.virtual(1000),
                start().getBean(Payments.class));
    }

    private void sizes() throws Exception {
        String limit = "idempotent.max-result-size=16MB";
        Payments payments = start(limit).getBean(Payments.class);
        Load few = Load.of(2);
        try (Server server = new Server(redis, "nothing left out", "--" + limit)) {
            for (String size : List.of("100 B", "10 KB", "1 MB", "10 MB")) {
                Order order =
                        Order.ofSize((int) DataSize.parse(size.replace(" ", "")).toBytes());
                Table sized = size.equals("100 B") ? table : quick;
                sized.rate(
                        "First call, bean method, " + size,
                        few.first(key -> payments.pay(key, order)),
                        few.first(key -> payments.floor(key, order)));
                quick.rate(
                        "Replay, bean method, " + size,
                        few.replay(4, key -> payments.pay(key, order)),
                        few.replay(4, key -> payments.floor(key, order)));
                sized.rate(
                        "First call, HTTP, " + size,
                        server.first("/idempotent", 2, order),
                        server.first("/floor", 2, order));
                quick.rate(
                        "Replay, HTTP, " + size,
                        server.replay("/idempotent", 2, order, 4),
                        server.replay("/floor", 2, order, 4));
            }
        }
        Order large = Order.ofSize(1 << 20);
        quick.rate(
                "Small replays, 16 threads, beside one thread of 1 MB replays",
                beside(
                        Load.of(16).replay(key -> payments.pay(key, SMALL)),
                        ONE.replay(1, key -> payments.pay(key, large))),
                beside(
                        Load.of(16).replay(key -> payments.floor(key, SMALL)),
                        ONE.replay(1, key -> payments.floor(key, large))));
    }

    private static Contender beside(Contender measured, Contender background) {
        return length -> {
            FutureTask<Sample> other =
                    new FutureTask<>(() -> background.run(length.multipliedBy(3).dividedBy(2)));
            new Thread(other).start();
            Sample sample = measured.run(length);
            other.get();
            return sample;
        };
    }

    private static void firstAndReplay(Table table, String setting, Load load, Payments payments) throws Exception {
        table.rate(
                "First call, " + setting,
                load.first(key -> payments.pay(key, SMALL)),
                load.first(key -> payments.floor(key, SMALL)));
        table.rate(
                "Replay, " + setting,
                load.replay(key -> payments.pay(key, SMALL)),
                load.replay(key -> payments.floor(key, SMALL)));
    }

    private ApplicationContext start(String... properties) {
        return App.start(Stream.concat(Stream.of("spring.data.redis.port=" + redis.port()), Stream.of(properties))
                .toArray(String[]::new));
    }
}
