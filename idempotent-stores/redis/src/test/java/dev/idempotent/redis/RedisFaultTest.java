package dev.idempotent.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.idempotent.Idempotent.Mode;
import dev.idempotent.Idempotent.OnAbandoned;
import dev.idempotent.Idempotent.Scope;
import dev.idempotent.Refusal;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Decision;
import dev.idempotent.engine.Ending;
import dev.idempotent.engine.Engine;
import dev.idempotent.engine.EngineListener;
import dev.idempotent.engine.EngineSettings;
import dev.idempotent.engine.Execution;
import dev.idempotent.engine.Hasher;
import dev.idempotent.engine.Policy;
import dev.idempotent.servers.FaultyProxy;
import dev.idempotent.servers.RedisCluster;
import dev.idempotent.servers.RedisSentinel;
import dev.idempotent.servers.RedisServer;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.KeyStore;
import dev.idempotent.store.SetupException;
import dev.idempotent.store.Status;
import dev.idempotent.testkit.Race;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The engine on Redis, while Redis and the way to it misbehave. */
class RedisFaultTest {

    private static final byte[] RESULT = {42};
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final RedisSettings IMPATIENT = new RedisSettings(Duration.ofMillis(500), false, null);

    private final Resources resources = new Resources();

    @AfterEach
    void close() throws Exception {
        resources.close();
    }

    @ParameterizedTest
    @CsvSource({"LETTUCE,true", "LETTUCE,false", "JEDIS,true", "JEDIS,false", "REDISSON,true"})
    void lostReplyNeitherRefusesTheRightfulCallNorLosesItsToken(Client client, boolean reset) {
        FaultyProxy proxy = resources.add(new FaultyProxy(redis().port()));
        Engine engine = engine(resources.store(client.standalone(proxy.port())));
        Call token = call(Mode.TOKEN, "token");
        engine.ask(store -> store.issue(token.id(), Fingerprint.NONE, MINUTE)).join();

        for (Call call : List.of(call(Mode.REPLAY, "key"), token)) {
            CompletableFuture<Boolean> lost = proxy.loseReplyTo(call.id().text(), reset);
            await().until(() -> begin(engine, call).join() instanceof Decision.Run);
            assertThat(lost).isDone();
            assertThat(begin(engine, call).join()).isInstanceOf(Decision.Refuse.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void hungRedisIsRefusedAndAClaimThatLandsLateIsFreed(Client client) {
        RedisServer redis = redis();
        Engine engine = engine(resources.store(client.standalone(redis.port()), IMPATIENT));
        Call call = call(Mode.REPLAY, "late");
        long writes = redis.info("cmdstat_set");

        redis.process().signal("STOP");
        assertThat(begin(engine, call))
                .succeedsWithin(Duration.ofSeconds(3))
                .extracting("refusal")
                .isEqualTo(Refusal.STORE_UNAVAILABLE);
        redis.process().signal("CONT");

        await().until(() -> redis.info("cmdstat_set") > writes);
        await().until(() -> begin(engine, call).join() instanceof Decision.Run);
    }

    @Test
    void outageLeavesNothingQueuedAndEndsWithoutARestart() {
        RedisServer redis = redis();
        Engine engine = engine(resources.store(Client.LETTUCE.standalone(redis.port()), IMPATIENT));
        redis.process().kill();

        List<CompletableFuture<Decision>> refused = IntStream.range(0, 20_000)
                .mapToObj(i -> begin(engine, call(Mode.REPLAY, "down" + i)))
                .toList();
        assertThat(refused).allMatch(decision -> decision.join() instanceof Decision.Refuse);

        redis.process().restart();
        await().until(() -> begin(engine, call(Mode.REPLAY, "up")).join() instanceof Decision.Run);
        assertThat(redis.cli("DBSIZE")).isEqualTo("1");
    }

    @Test
    void resultIsRecordedOnceTheStoreIsBack() {
        FaultyProxy proxy = resources.add(new FaultyProxy(redis().port()));
        Engine engine = engine(resources.store(Client.LETTUCE.standalone(proxy.port()), IMPATIENT));
        Call call = call(Mode.REPLAY, "key");
        Execution execution = ((Decision.Run) begin(engine, call).join()).execution();

        proxy.takeDown();
        execution.end(Ending.DONE, RESULT).join();
        assertThat(engine.unsettled()).isOne();
        proxy.heal();

        await().until(() -> begin(engine, call).join() instanceof Decision.Replay);
        await().until(() -> engine.unsettled() == 0);
    }

    @Test
    void evictingRedisIsRefusedAtStartUpAndWheneverItIsReconfigured() {
        RedisServer redis = resources.add(
                RedisServer.start("maxmemory 50mb", "maxmemory-policy volatile-lru", "rename-command CONFIG SETUP"));
        assertThatThrownBy(() -> resources.store(Client.LETTUCE.standalone(redis.port())))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("volatile-lru", "noeviction", "allow-eviction");
        Engine daring =
                engine(resources.store(Client.LETTUCE.standalone(redis.port()), new RedisSettings(MINUTE, true, null)));
        assertThat(begin(daring, call(Mode.REPLAY, "key")).join()).isInstanceOf(Decision.Run.class);

        redis.cli("SETUP", "SET", "maxmemory-policy", "noeviction");
        RedisKeyStore store = resources.store(Client.LETTUCE.standalone(redis.port()));
        redis.cli("SETUP", "SET", "maxmemory-policy", "allkeys-lru");
        await().untilAsserted(() -> assertThatThrownBy(store::verify).hasMessageContaining("allkeys-lru"));
    }

    @Test
    void userWhoMayNotInspectIsToldWhatToAllow() {
        RedisServer redis = resources.add(RedisServer.start("user default on nopass ~* &* +@all -info"));
        assertThatThrownBy(() -> resources.store(Client.LETTUCE.standalone(redis.port())))
                .hasMessageContainingAll("denies", "INFO");
    }

    @Test
    void foreignRecordFailsItsOwnOperationOnly() {
        RedisServer redis = redis();
        Engine engine = engine(resources.store(Client.LETTUCE.standalone(redis.port())));
        Call odd = call(Mode.REPLAY, "50");
        redis.cli("SET", "idempotent:" + odd.id(), "9 from a later version");

        List<CompletableFuture<Decision>> batch = IntStream.range(0, 100)
                .mapToObj(i -> begin(engine, call(Mode.REPLAY, "" + i)))
                .toList();

        assertThat(batch)
                .filteredOn(decision -> decision.join() instanceof Decision.Run)
                .hasSize(99);
        assertThat(batch.get(50).join()).extracting("refusal").isEqualTo(Refusal.STORE_UNAVAILABLE);
        assertThat(redis.cli("GET", "idempotent:" + odd.id())).isEqualTo("9 from a later version");
    }

    @Test
    void serverThatAnswersCrossSlotGetsOneScriptForEachKey() {
        RedisServer node = resources.add(RedisServer.start("cluster-enabled yes"));
        node.cli(Stream.concat(
                        Stream.of("CLUSTER", "ADDSLOTS"),
                        IntStream.range(0, 16_384).mapToObj(Integer::toString))
                .toArray(String[]::new));
        await().until(() -> node.cli("CLUSTER", "INFO").contains("cluster_state:ok"));
        Engine engine = engine(resources.store(Client.LETTUCE.standalone(node.port())));

        List<CompletableFuture<Decision>> batch = IntStream.range(0, 500)
                .mapToObj(i -> begin(engine, call(Mode.REPLAY, "" + i)))
                .toList();

        assertThat(batch).allMatch(decision -> decision.join() instanceof Decision.Run);
        assertThat(node.cli("INFO", "errorstats")).contains("CROSSSLOT");
    }

    @ParameterizedTest
    @EnumSource
    void claimThatTheReplicaLacksDoesNotRun(Client client) {
        RedisServer primary = redis();
        RedisServer replica = resources.add(primary.startReplica());
        Engine engine = engine(resources.store(client.standalone(primary.port()), IMPATIENT));
        assertThat(begin(engine, call(Mode.REPLAY, "in step")).join()).isInstanceOf(Decision.Run.class);

        replica.process().signal("STOP");
        assertThat(begin(engine, call(Mode.REPLAY, "behind")).join())
                .extracting("refusal")
                .isEqualTo(Refusal.STORE_UNAVAILABLE);

        replica.process().kill();
        await().until(() -> begin(engine, call(Mode.REPLAY, "behind")).join() instanceof Decision.Run);
    }

    @ParameterizedTest
    @EnumSource
    void nothingRunsTwiceWhenSentinelReplacesAKilledPrimary(Client client) {
        RedisSentinel servers = resources.add(new RedisSentinel());
        assertEachKeyRunsOnce(resources.store(client.sentinel(servers)), servers::killPrimary);
    }

    @Test
    void nothingRunsTwiceWhenSentinelReplacesALivePrimary() {
        RedisSentinel servers = resources.add(new RedisSentinel());
        RedisServer old = servers.primary();
        assertEachKeyRunsOnce(resources.store(Client.LETTUCE.sentinel(servers)), () -> {
            servers.sentinel().cli("SENTINEL", "FAILOVER", RedisSentinel.NAME);
            await().until(() -> servers.primary() != old);
        });
    }

    @ParameterizedTest
    @CsvSource({"LETTUCE,0", "LETTUCE,1", "JEDIS,1", "REDISSON,0"})
    void nothingRunsTwiceWhileClusterReshards(Client client, int replicas) {
        RedisCluster cluster = resources.add(new RedisCluster(replicas));
        assertEachKeyRunsOnce(resources.store(client.cluster(cluster)), () -> cluster.reshard(0, 1, 300));
    }

    @Test
    void nothingRunsTwiceWhenAClusterPrimaryIsKilled() {
        RedisCluster cluster = resources.add(new RedisCluster(1));
        assertEachKeyRunsOnce(resources.store(Client.LETTUCE.cluster(cluster)), () -> {
            cluster.node(1).process().kill();
            await().until(() -> cluster.node(0).cli("CLUSTER", "NODES").contains("master,fail "));
        });
    }

    @Test
    void keyOfASlotThatIsStuckHalfMovedIsFollowed() {
        RedisCluster cluster = resources.add(new RedisCluster(0));
        Engine engine = engine(resources.store(Client.LETTUCE.cluster(cluster)));
        Call call = IntStream.range(0, 100)
                .mapToObj(i -> call(Mode.REPLAY, "" + i))
                .filter(candidate -> cluster.node(0)
                        .cli("GET", "idempotent:" + candidate.id())
                        .isEmpty())
                .findFirst()
                .orElseThrow();
        String slot = cluster.node(0).cli("CLUSTER", "KEYSLOT", "idempotent:" + call.id());
        cluster.node(1)
                .cli("CLUSTER", "SETSLOT", slot, "IMPORTING", cluster.node(0).cli("CLUSTER", "MYID"));
        cluster.node(0)
                .cli("CLUSTER", "SETSLOT", slot, "MIGRATING", cluster.node(1).cli("CLUSTER", "MYID"));

        ((Decision.Run) begin(engine, call).join())
                .execution()
                .end(Ending.DONE, RESULT)
                .join();

        assertThat(begin(engine, call).join()).isInstanceOf(Decision.Replay.class);
        assertThat(cluster.node(1).cli("DBSIZE")).isEqualTo("1");
    }

    @ParameterizedTest
    @EnumSource
    void nothingRunsTwiceWhenScriptsAreFlushed(Client client) {
        RedisServer redis = redis();
        assertEachKeyRunsOnce(
                resources.store(client.standalone(redis.port())),
                () -> IntStream.range(0, 20).forEach(i -> redis.cli("SCRIPT", "FLUSH")));
    }

    @Test
    void nothingRunsTwiceWhenRedisIsFull() {
        RedisServer redis = redis();
        assertEachKeyRunsOnce(resources.store(Client.LETTUCE.standalone(redis.port())), () -> {
            redis.cli("CONFIG", "SET", "maxmemory", "1");
            await().until(() -> redis.cli("INFO", "errorstats").contains("OOM"));
            redis.cli("CONFIG", "SET", "maxmemory", "0");
        });
    }

    @Test
    void refusedWriteDoesNotFailTheReadsInItsBatch() {
        RedisServer redis = redis();
        KeyStore store = resources.store(Client.LETTUCE.standalone(redis.port()));
        Attempt attempt =
                new Attempt(new Hasher().toId(), UUID.randomUUID(), Fingerprint.NONE, MINUTE, MINUTE, Set.of());
        store.claim(attempt).toCompletableFuture().join();
        redis.cli("CONFIG", "SET", "min-replicas-to-write", "1");
        List<CompletionStage<?>> writes = new ArrayList<>();
        List<CompletionStage<?>> reads = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            writes.addAll(List.of(store.renew(attempt), store.release(attempt), store.complete(attempt, RESULT)));
            reads.add(store.find(attempt.id()));
        }
        assertThat(reads)
                .allSatisfy(read ->
                        assertThat(read).succeedsWithin(MINUTE).isEqualTo(new Status.Running(Fingerprint.NONE)));
        assertThat(writes).allSatisfy(write -> assertThat(write).failsWithin(MINUTE));
    }

    @Test
    void millionKeysLeaveNothingBehind() {
        RedisServer redis = redis();
        Engine engine = engine(
                resources.store(Client.LETTUCE.standalone(redis.port()), new RedisSettings(MINUTE, false, null)));
        Policy brief = new Policy(
                Mode.REPLAY,
                Duration.ofMillis(200),
                Duration.ZERO,
                true,
                Scope.DEFAULT,
                List.of(),
                OnAbandoned.DEFAULT,
                "",
                "");
        long before = heapInUse();

        for (int wave = 0; wave < 1000; wave++) {
            CompletableFuture.allOf(IntStream.range(wave * 1000, (wave + 1) * 1000)
                            .mapToObj(i -> begin(
                                            engine,
                                            new Call(
                                                    "test",
                                                    brief,
                                                    new Hasher().add(i).toId(),
                                                    Fingerprint.NONE))
                                    .thenCompose(decision -> ((Decision.Run) decision)
                                            .execution()
                                            .end(Ending.DONE, RESULT)))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }

        assertThat(engine.unsettled()).isZero();
        assertThat(heapInUse() - before).isLessThan(8 << 20);
        await().atMost(MINUTE).until(() -> redis.cli("DBSIZE").equals("0"));
    }

    private static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** Sends every key from four threads, before, during and after the fault, and then once more. */
    private void assertEachKeyRunsOnce(RedisKeyStore store, Runnable fault) {
        Engine engine = engine(store);
        Map<Integer, Integer> runs = new ConcurrentHashMap<>();
        AtomicInteger sent = new AtomicInteger();
        AtomicBoolean stop = new AtomicBoolean();
        Function<Integer, Boolean> settles = key -> {
            Decision decision = begin(engine, call(Mode.REPLAY, "" + key)).join();
            if (decision instanceof Decision.Run run) {
                runs.merge(key, 1, Integer::sum);
                run.execution().end(Ending.DONE, RESULT).join();
            }
            return !(decision instanceof Decision.Refuse);
        };
        CompletableFuture<?> load = CompletableFuture.runAsync(
                () -> Race.run(8, runner -> {
                    while (!stop.get()) {
                        var unused = settles.apply(sent.getAndIncrement() / 4);
                        LockSupport.parkNanos(MILLISECONDS.toNanos(2));
                    }
                    return runner;
                }),
                task -> new Thread(task).start());
        try {
            await().until(() -> runs.size() > 100);
            fault.run();
            int afterFault = runs.size();
            await().atMost(MINUTE).until(() -> runs.size() > afterFault + 200);
        } finally {
            stop.set(true);
            load.join();
        }
        Set<Integer> open =
                new HashSet<>(IntStream.range(0, sent.get() / 4).boxed().toList());
        await().atMost(MINUTE).until(() -> {
            open.removeIf(settles::apply);
            return open.isEmpty();
        });
        assertThat(runs.values()).containsOnly(1);
    }

    private RedisServer redis() {
        return resources.add(RedisServer.start());
    }

    private Engine engine(KeyStore store) {
        return resources.add(new Engine(
                store,
                new EngineSettings(MINUTE, MINUTE.multipliedBy(5), MINUTE, MINUTE, 1 << 20, 100, false),
                EngineListener.NONE));
    }

    private static Call call(Mode mode, String key) {
        Policy policy =
                new Policy(mode, null, Duration.ZERO, true, Scope.DEFAULT, List.of(), OnAbandoned.DEFAULT, "", "");
        return new Call("test", policy, new Hasher().add(key).toId(), Fingerprint.NONE);
    }

    private static CompletableFuture<Decision> begin(Engine engine, Call call) {
        return engine.waiter(call).begin();
    }
}
