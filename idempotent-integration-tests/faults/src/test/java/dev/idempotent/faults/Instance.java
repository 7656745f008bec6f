package dev.idempotent.faults;

import dev.idempotent.faults.worker.Worker;
import dev.idempotent.servers.Http;
import dev.idempotent.servers.LocalProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A worker in a JVM of its own, with a heap of 256 MB. */
final class Instance implements AutoCloseable {

    static final Duration LEASE = Duration.ofSeconds(2);

    final int port = LocalProcess.freePort();
    final LocalProcess process = new LocalProcess();

    Instance(List<String> prefix, List<String> jvmOptions, String... properties) {
        List<String> arguments = new ArrayList<>(List.of(
                "--server.port=" + port,
                "--server.address=127.0.0.1",
                "--logging.level.root=warn",
                "--spring.main.banner-mode=off",
                "--idempotent.lease=" + LEASE,
                "--idempotent.store-timeout=1s",
                "--ledger=" + process.directory().resolve("ledger")));
        Stream.of(properties).map(property -> "--" + property).forEach(arguments::add);
        List<String> options = new ArrayList<>(
                List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
        options.addAll(jvmOptions);
        process.start(Stream.concat(prefix.stream(), LocalProcess.java(options, Worker.class, arguments).stream())
                .toList());
    }

    Instance(String... properties) {
        this(List.of(), List.of(), properties);
    }

    static String[] onDatabase(String url) {
        return new String[] {"database=" + url, "idempotent.store=jdbc", "idempotent.jdbc.initialize-schema=always"};
    }

    Instance ready() {
        process.awaitPort(port);
        return this;
    }

    Http.Reply send(Http request) {
        return request.send(port);
    }

    /** Returns every effect that this instance has had, across restarts. */
    List<Effect> ledger() {
        return LocalProcess.unchecked(
                        () -> Files.readAllLines(process.directory().resolve("ledger")))
                .stream()
                .map(line -> line.split(" ", -1))
                .map(fields -> new Effect(fields[0], fields[1]))
                .toList();
    }

    List<String> runs(String key) {
        return ledger().stream()
                .filter(effect -> effect.key.equals(key))
                .map(Effect::run)
                .toList();
    }

    /** Lets the gated run of a key return, or with "fail" throw. */
    void finish(String key, String how) throws IOException {
        Path draft = Files.writeString(process.directory().resolve("draft"), how);
        Files.move(draft, process.directory().resolve(runs(key).get(0)));
    }

    @Override
    public void close() {
        process.close();
    }

    record Effect(String key, String run) {}
}
