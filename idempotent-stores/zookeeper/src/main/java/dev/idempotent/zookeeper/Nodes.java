package dev.idempotent.zookeeper;

import dev.idempotent.store.Entry;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.StoreException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.api.transaction.TransactionOp;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Records as persistent nodes, so that no session's expiry frees a claim: {@code /idempotent/<bucket>/<id>}.
 *
 * <p>A node's version starts again at zero when it is made anew, so a version alone cannot tell one owner's node from
 * its successor's. Each record therefore has one child, named for its owner, and every change checks that too.
 */
final class Nodes {

    static final String ROOT = "/idempotent";

    private static final String CLOCK = ROOT + "/clock";
    private static final byte FORMAT = 1;
    private static final int HEADER = 50;
    private static final byte[] EMPTY = {};

    private final CuratorFramework client;

    Nodes(CuratorFramework client) {
        this.client = client;
    }

    static String path(RecordId id) {
        return ROOT + "/" + id.text().substring(0, 2) + "/" + id.text();
    }

    static String ownerPath(RecordId id, UUID owner) {
        return path(id) + "/" + owner;
    }

    /** Returns the leader's time. This is a write, so what is read after it is up to date. */
    long now() throws Exception {
        try {
            return client.setData().forPath(CLOCK, EMPTY).getMtime();
        } catch (KeeperException.NoNodeException first) {
            client.create().orSetData().creatingParentsIfNeeded().forPath(CLOCK, EMPTY);
            return now();
        }
    }

    @Nullable Node read(RecordId id) throws Exception {
        Stat stat = new Stat();
        try {
            return new Node(decode(client.getData().storingStatIn(stat).forPath(path(id))), stat.getVersion());
        } catch (KeeperException.NoNodeException absent) {
            return null;
        }
    }

    /** Replaces what was read, and returns false if that has changed since. */
    boolean swap(RecordId id, @Nullable Node seen, @Nullable Entry next) throws Exception {
        String path = path(id);
        TransactionOp op = client.transactionOp();
        List<CuratorOp> steps = new ArrayList<>();
        if (seen != null) {
            steps.add(op.delete().forPath(ownerPath(id, seen.entry.owner())));
            steps.add(
                    next == null
                            ? op.delete().withVersion(seen.version).forPath(path)
                            : op.setData().withVersion(seen.version).forPath(path, encode(next)));
        } else if (next != null) {
            steps.add(op.create().forPath(path, encode(next)));
        }
        if (next != null) {
            steps.add(op.create().forPath(ownerPath(id, next.owner()), EMPTY));
        }
        try {
            client.transaction().forOperations(steps);
            return true;
        } catch (KeeperException.NoNodeException
                | KeeperException.NodeExistsException
                | KeeperException.BadVersionException e) {
            if (seen == null && e instanceof KeeperException.NoNodeException) {
                client.create()
                        .orSetData()
                        .withMode(CreateMode.CONTAINER)
                        .forPath(ZKPaths.getPathAndNode(path).getPath(), EMPTY);
            }
            return false;
        }
    }

    List<String> children(String path) throws Exception {
        try {
            return client.getChildren().forPath(path);
        } catch (KeeperException.NoNodeException absent) {
            return List.of();
        }
    }

    private static byte[] encode(Entry entry) {
        ByteBuffer out = ByteBuffer.allocate(HEADER + entry.result().length)
                .put(FORMAT)
                .put((byte) entry.state().letter())
                .putLong(entry.owner().getMostSignificantBits())
                .putLong(entry.owner().getLeastSignificantBits());
        return entry.fingerprint()
                .writeTo(out)
                .putLong(entry.leaseEnd())
                .putLong(entry.expiry())
                .put(entry.result())
                .array();
    }

    private static Entry decode(byte[] data) {
        ByteBuffer in = ByteBuffer.wrap(data);
        if (data.length < HEADER || in.get() != FORMAT) {
            throw StoreException.notRun("The record has a format that this version cannot read", null);
        }
        return new Entry(
                Entry.State.of((char) in.get()),
                new UUID(in.getLong(), in.getLong()),
                Fingerprint.read(in),
                in.getLong(),
                in.getLong(),
                Arrays.copyOfRange(data, HEADER, data.length));
    }

    /** A record as it was read. */
    record Node(Entry entry, int version) {}
}
