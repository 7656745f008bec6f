package dev.idempotent.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.idempotent.servers.FaultyProxy;
import dev.idempotent.store.Attempt;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.KeyStore;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.Status;
import dev.idempotent.testkit.KeyStoreContract;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZooKeeperKeyStoreTest extends KeyStoreContract {

    private TestingServer server;

    @Override
    protected KeyStore createStore() throws Exception {
        server = new TestingServer();
        return ZooKeeperKeyStore.connect(server.getConnectString(), Duration.ofSeconds(10));
    }

    @AfterAll
    void stopServer() throws IOException {
        server.close();
    }

    @Test
    void expiredSessionNeitherFreesAClaimNorKeepsItsOwnerFromEndingIt() throws Exception {
        try (CuratorFramework client = client(server.getConnectString());
                KeyStore owner = new ZooKeeperKeyStore(client)) {
            Attempt attempt = attempt(newId(), LONG, LONG, Attempt.Option.FENCE);
            long fence = ((Status.Acquired) get(owner.claim(attempt))).fence();
            ZooKeeper session = client.getZookeeperClient().getZooKeeper();

            // Joining a session and closing it makes the server end it, as a timeout would.
            CountDownLatch joined = new CountDownLatch(1);
            ZooKeeper twin = new ZooKeeper(
                    server.getConnectString(),
                    10_000,
                    event -> joined.countDown(),
                    session.getSessionId(),
                    session.getSessionPasswd());
            joined.await();
            twin.close();
            await().until(() -> !session.getState().isAlive());

            Attempt rival = attempt(attempt.id(), LONG, LONG, Attempt.Option.FENCE, Attempt.Option.TAKE_OVER);
            assertThat(get(store().claim(rival))).isEqualTo(new Status.Running(PAYLOAD));
            assertThat(get(owner.renew(attempt))).isTrue();
            assertThat(get(owner.release(attempt))).isTrue();
            assertThat(((Status.Acquired) get(store().claim(rival))).fence()).isGreaterThan(fence);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lostReplyGivesNeitherTwoHoldersNorAStuckKey(boolean reset) {
        try (FaultyProxy proxy = new FaultyProxy(server.getPort());
                CuratorFramework client = client("127.0.0.1:" + proxy.port());
                KeyStore owner = new ZooKeeperKeyStore(client)) {
            Attempt attempt = attempt(newId(), LONG, LONG);
            Attempt rival = attempt(attempt.id(), LONG, LONG);
            get(store().release(claimed(attempt(
                    new RecordId(
                            attempt.id().text().substring(0, 2) + newId().text().substring(2)),
                    LONG,
                    LONG))));

            CompletableFuture<Boolean> lost = proxy.loseReplyTo(attempt.owner().toString(), reset);
            assertThat(get(owner.claim(attempt))).isEqualTo(Status.ACQUIRED);
            assertThat(lost).isDone();
            assertThat(get(store().claim(rival))).isEqualTo(new Status.Running(PAYLOAD));

            lost = proxy.loseReplyTo(attempt.owner().toString(), reset);
            get(owner.release(attempt));
            assertThat(lost).isDone();
            claimed(rival);
        }
    }

    @Test
    void pausedOwnerCannotChangeTheNodeOfASuccessorWithTheSameVersion() throws Exception {
        try (CuratorFramework client = client(server.getConnectString())) {
            Nodes nodes = new Nodes(client);
            Attempt paused = claimed(attempt(newId(), LONG, LONG));
            Nodes.Node seen = nodes.read(paused.id());
            get(store().remove(paused.id()));
            claimed(attempt(paused.id(), LONG, LONG));

            assertThat(nodes.read(paused.id()).version()).isEqualTo(seen.version());
            assertThat(nodes.swap(paused.id(), seen, null)).isFalse();
        }
    }

    @Test
    void nodeOfFormatOneOpens() throws Exception {
        RecordId id = new RecordId("ab" + "c".repeat(30));
        String path = "/idempotent/ab/" + id.text();
        try (CuratorFramework client = client(server.getConnectString())) {
            client.create()
                    .creatingParentsIfNeeded()
                    .forPath(
                            path,
                            HexFormat.of()
                                    .parseHex("0144" + "00000000000000010000000000000002"
                                            + "00000000000000030000000000000004" + "0000000000000001"
                                            + "000003bb2cc3d800" + "5637"));
            client.create().forPath(path + "/00000000-0000-0001-0000-000000000002");
        }
        assertThat(get(store().claim(attempt(id, LONG, LONG))))
                .usingRecursiveComparison()
                .isEqualTo(new Status.Done(new Fingerprint(3, 4), new byte[] {'V', '7'}));
        assertThat(get(store().remove(id))).isTrue();
    }

    @Test
    void expiredRecordsAreSwept() throws Exception {
        try (CuratorFramework client = client(server.getConnectString())) {
            Attempt brief = claimed(attempt(newId(), SHORT, SHORT));
            Attempt lasting = claimed(attempt(newId(), LONG, LONG));
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> client.checkExists().forPath(Nodes.path(brief.id())) == null);
            assertThat(client.checkExists().forPath(Nodes.path(lasting.id()))).isNotNull();
        }
    }

    private static CuratorFramework client(String address) {
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryNTimes(5, 100));
        client.start();
        return client;
    }
}
