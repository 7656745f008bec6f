package dev.idempotent.servers;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** A TCP proxy on loopback that loses, holds back and cuts off traffic when told to. */
public final class FaultyProxy implements AutoCloseable {

    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Trap> trap = new AtomicReference<>();
    private volatile CompletableFuture<Boolean> flowing = completedFuture(true);
    private volatile boolean down;

    /** Starts a proxy to a server. */
    public FaultyProxy(String host, int port) {
        this(LocalProcess.freePort(), host, port);
    }

    /** Starts a proxy that listens on a given port. */
    public FaultyProxy(int listenOn, String host, int port) {
        listener = LocalProcess.unchecked(() -> new ServerSocket(listenOn, 200, InetAddress.getLoopbackAddress()));
        background(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                background(() -> connect(client, host, port));
            }
        });
    }

    /** Starts a proxy to a port on this machine. */
    public FaultyProxy(int port) {
        this("127.0.0.1", port);
    }

    /** Returns the port that clients connect to. */
    public int port() {
        return listener.getLocalPort();
    }

    /**
     * Lets the next request that contains the text reach the server, and cuts its connection instead of passing on the
     * reply. The future completes when that has happened.
     */
    public CompletableFuture<Boolean> loseReplyTo(String text, boolean reset) {
        Trap next = new Trap(text, reset, new CompletableFuture<>());
        trap.set(next);
        return next.sprung;
    }

    /** Holds all traffic back until {@link #heal}. */
    public void stall() {
        flowing = new CompletableFuture<>();
    }

    /** Cuts every connection, and every new one until {@link #heal}. */
    public void takeDown() {
        down = true;
        dropConnections(true);
    }

    /** Lets traffic flow again, including what was held back. */
    public void heal() {
        down = false;
        flowing.complete(true);
    }

    /** Cuts every connection, in order or with a reset. */
    public void dropConnections(boolean reset) {
        sockets.forEach(socket -> cut(socket, reset));
    }

    private void connect(Socket client, String host, int port) throws IOException {
        try (client;
                Socket server = new Socket(host, port)) {
            sockets.addAll(List.of(client, server));
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            AtomicReference<@Nullable Trap> armed = new AtomicReference<>();
            background(() -> {
                try (client) {
                    pump(server, client, (bytes, count) -> {
                        Trap sprung = armed.get();
                        if (sprung != null) {
                            cut(client, sprung.reset);
                            sprung.sprung.complete(true);
                        }
                    });
                }
            });
            try {
                pump(client, server, (bytes, count) -> {
                    Trap set = trap.get();
                    if (set != null
                            && new String(bytes, 0, count, StandardCharsets.ISO_8859_1).contains(set.text)
                            && trap.compareAndSet(set, null)) {
                        armed.set(set);
                    }
                });
            } finally {
                sockets.removeAll(List.of(client, server));
            }
        }
    }

    private void pump(Socket from, Socket to, ObjIntConsumer<byte[]> inspect) throws IOException {
        byte[] buffer = new byte[64 * 1024];
        for (int count; !down && (count = from.getInputStream().read(buffer)) > 0; ) {
            flowing.join();
            inspect.accept(buffer, count);
            to.getOutputStream().write(buffer, 0, count);
        }
    }

    private static void cut(Socket socket, boolean reset) {
        quietly(() -> {
            socket.setSoLinger(reset, 0);
            socket.close();
        });
    }

    private static void background(Io task) {
        Thread thread = new Thread(() -> quietly(task), "faulty-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private static void quietly(Io task) {
        try {
            task.run();
        } catch (IOException expected) {
            // Broken connections are this class's purpose.
        }
    }

    @Override
    public void close() {
        quietly(listener::close);
        heal();
        dropConnections(true);
    }

    private interface Io {
        void run() throws IOException;
    }

    private record Trap(String text, boolean reset, CompletableFuture<Boolean> sprung) {}
}
