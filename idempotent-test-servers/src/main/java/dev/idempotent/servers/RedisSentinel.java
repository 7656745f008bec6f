package dev.idempotent.servers;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A primary, a replica and the Sentinel that watches them. */
public final class RedisSentinel implements AutoCloseable {

    /** The name under which Sentinel knows the primary. */
    public static final String NAME = "primary";

    private final List<RedisServer> servers = new ArrayList<>();
    private final RedisServer sentinel;

    /** Starts the three, and waits until a failover would work. */
    public RedisSentinel() {
        RedisServer primary = RedisServer.start();
        servers.add(primary);
        servers.add(primary.startReplica());
        sentinel = RedisServer.sentinel(
                "sentinel monitor " + NAME + " 127.0.0.1 " + primary.port() + " 1",
                "sentinel down-after-milliseconds " + NAME + " 1500",
                "sentinel failover-timeout " + NAME + " 3000");
        awaitKnown(servers.get(1));
    }

    /** Returns the Sentinel. */
    public RedisServer sentinel() {
        return sentinel;
    }

    /** Returns the primary and its replica. */
    public List<RedisServer> servers() {
        return List.copyOf(servers);
    }

    /** Returns the server that Sentinel takes for the primary. */
    public RedisServer primary() {
        String address = sentinel.cli("SENTINEL", "get-master-addr-by-name", NAME);
        return servers.stream()
                .filter(server -> address.endsWith("" + server.port()))
                .findFirst()
                .orElseThrow();
    }

    /** Kills the primary, and waits until the replica has taken its place. */
    public void killPrimary() {
        RedisServer old = primary();
        old.process().kill();
        sentinel.process().awaitReady(() -> primary() != old);
        servers.remove(old);
        old.close();
    }

    /** Gives the primary a new replica, and waits until another failover would work. */
    public void addReplica() {
        RedisServer replica = primary().startReplica();
        servers.add(replica);
        sentinel.cli("SENTINEL", "RESET", NAME);
        awaitKnown(replica);
    }

    private void awaitKnown(RedisServer replica) {
        Pattern known = Pattern.compile("(?s)" + replica.port() + "\nrunid.*master-link-status\nok");
        sentinel.process()
                .awaitReady(() -> known.matcher(sentinel.cli("SENTINEL", "replicas", NAME))
                        .find());
    }

    @Override
    public void close() {
        sentinel.close();
        servers.forEach(RedisServer::close);
    }
}
