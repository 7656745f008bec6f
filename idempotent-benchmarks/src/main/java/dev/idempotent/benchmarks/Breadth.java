package dev.idempotent.benchmarks;

import static dev.idempotent.benchmarks.Load.MANY;
import static dev.idempotent.benchmarks.Load.ONE;
import static dev.idempotent.benchmarks.app.Order.SMALL;

import dev.idempotent.IdempotentCall;
import dev.idempotent.IdempotentTemplate;
import dev.idempotent.benchmarks.app.App;
import dev.idempotent.benchmarks.app.Order;
import dev.idempotent.benchmarks.app.Payments;
import dev.idempotent.benchmarks.app.Queues;
import dev.idempotent.benchmarks.app.Receipt;
import dev.idempotent.servers.RedisCluster;
import dev.idempotent.servers.RedisServer;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.unit.DataSize;

/** The comparisons of other interfaces, clients and sizes. */
final class Breadth {

    private final Bench bench;
    private final RedisServer redis;
    private final Table table;
    private final Table quick;

    Breadth(Bench bench) {
        this.bench = bench;
        this.redis = bench.redis();
        this.table = bench.table(4, 5);
        this.quick = bench.table(2, 3);
    }

    void listener() throws Exception {
        Queues queues = bench.start("queues=true").getBean(Queues.class);
        Load senders = Load.of(16);
        table.cost(
                "JMS listener, 16 consumers",
                senders.first(key -> queues.deliver("idempotent", key)),
                senders.first(key -> queues.deliver("floor", key)),
                senders.first(key -> queues.deliver("unguarded", key)));
    }

    void wide() throws Exception {
        ApplicationContext app = bench.start("idempotent.memory.max-size=1GB");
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
        Bench.firstAndReplay(quick, "200 threads", Load.of(200), payments);
        quick.alone("First call, memory store, 1 thread", ONE.first(key -> payments.payInMemory(key, SMALL)));
        quick.alone(
                "Waiter on another instance: from the method's return to the replay",
                new WakeUp(template, bench.start().getBean(IdempotentTemplate.class)));
    }

    void clients() throws Exception {
        Bench.firstAndReplay(
                table,
                "Jedis, 64 threads",
                MANY,
                bench.start("spring.data.redis.client-type=jedis").getBean(Payments.class));
        try (RedisCluster cluster = new RedisCluster(0)) {
            Payments payments = App.start("spring.data.redis.cluster.nodes=" + String.join(",", cluster.addresses()))
                    .getBean(Payments.class);
            Bench.firstAndReplay(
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

    void virtualThreads() throws Exception {
        Bench.firstAndReplay(
                table,
                "1,000 virtual threads, JDK " + Runtime.version().feature(),
                Load.virtual(1000),
                bench.start().getBean(Payments.class));
    }

    void sizes() throws Exception {
        String limit = "idempotent.max-result-size=16MB";
        Payments payments = bench.start(limit).getBean(Payments.class);
        Load few = Load.of(2);
        try (Server server = new Server(redis, "nothing left out", "--" + limit)) {
            server.warmUp("/idempotent", "/floor");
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
}
