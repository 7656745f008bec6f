package dev.idempotent.faults;

import dev.idempotent.faults.worker.Worker;
import dev.idempotent.servers.FaultyProxy;
import dev.idempotent.servers.RedisSentinel;
import dev.idempotent.servers.RedisServer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

class RedisFaultSuiteTest extends FaultSuite {

    private final Set<RedisServer> proxied = new HashSet<>();
    private RedisSentinel redis;

    @Override
    String[] startStore() {
        redis = new RedisSentinel();
        resources.push(redis);
        addProxies();
        return new String[] {
            "spring.data.redis.sentinel.master=" + RedisSentinel.NAME,
            "spring.data.redis.sentinel.nodes=" + redis.sentinel().address()
        };
    }

    private void addProxies() {
        for (RedisServer server : redis.servers()) {
            if (proxied.add(server)) {
                FaultyProxy proxy = new FaultyProxy(server.port() + Worker.PROXY_OFFSET, "127.0.0.1", server.port());
                proxies.add(proxy);
                resources.push(proxy);
            }
        }
    }

    @Override
    String path(int key) {
        return key % 2000 == 21
                ? "/work?failing=0.3&millis=" + PAST_THE_LEASE
                : key % 50 == 1 ? "/work?failing=0.3&millis=20" : "/work";
    }

    @Override
    List<Fault> round() {
        Fault flush = new Fault("script flush", () -> redis.primary().cli("SCRIPT", "FLUSH"));
        Fault failover = new Fault("failover", () -> {
            redis.killPrimary();
            redis.addReplica();
            addProxies();
        });
        return List.of(kill(), pause(), drop(), drop(), stall(), flush, failover);
    }

    @Override
    List<Instance.Effect> ledger() {
        return instances.stream()
                .flatMap(instance -> instance.ledger().stream())
                .toList();
    }

    @Override
    boolean mayBeUnknown() {
        return true;
    }
}
