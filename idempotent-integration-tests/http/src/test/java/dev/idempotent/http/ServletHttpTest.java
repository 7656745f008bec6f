package dev.idempotent.http;

import static dev.idempotent.servers.Http.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.idempotent.http.servlet.ServletApp;
import dev.idempotent.servers.Http;
import dev.idempotent.servers.Http.Reply;
import dev.idempotent.servers.LocalProcess;
import dev.idempotent.servers.Servers;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;

class ServletHttpTest extends HttpContract {

    private static final int HALF_A_GIGABYTE = 500 << 20;

    @Override
    Instance start(String... properties) {
        return Instance.start(ServletApp.class, WebApplicationType.SERVLET, properties);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/redirect/", "/view/", "/writer/", "/output/"})
    void viewOrDirectWriteReplaysAsFirstSent(String path) {
        assertReplays(post(path + ref).key(ref));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/callable/", "/task/", "/deferred/", "/future/", "/mono/"})
    void asynchronousResultHoldsItsKeyUntilTheWorkEnds(String path) {
        Http request = post(path + ref).key(ref);
        CompletableFuture<Boolean> gate = Effects.hold(ref);
        CompletableFuture<Reply> first = running(request);

        assertThat(outcome(request)).isEqualTo("409 in-progress");
        gate.complete(true);
        assertSame(first.join(), request.send(two.port()));
        assertThat(first.join().text()).startsWith("1 ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/callable/", "/deferred/", "/future/", "/mono/"})
    void asynchronousFailureFreesTheKey(String path) {
        Http request = post(path + "fail" + ref).key(ref);
        assertThat(List.of(outcome(request), outcome(request))).containsOnly("500");
        assertThat(Effects.runs("fail" + ref)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/task/", "/deferred/"})
    void timeoutDoesNotFreeAKeyWhoseWorkGoesOn(String path) {
        Http request = post(path + ref + "?timeout=100").key(ref);
        CompletableFuture<Boolean> gate = Effects.hold(ref);
        assertThat(outcome(request)).isEqualTo("503");
        assertThat(outcome(request)).isIn("409 in-progress", "409 outcome-unknown");
        gate.complete(true);

        await().untilAsserted(() -> assertThat(outcome(request)).isIn("409 result-unavailable", "409 outcome-unknown"));
        assertThat(Effects.runs(ref)).isOne();
    }

    @Test
    void sendErrorIsRepeated() {
        Http request = post("/send-error/" + ref).key(ref);
        assertThat(List.of(outcome(request), outcome(request))).containsExactly("410", "410 replayed");
    }

    @Test
    void otherFiltersKeepTheirOwnHeadersAndBuffers() {
        Http request = payment().key(ref).header("X-Log", "on");
        Reply first = request.send(one.port());
        Reply replay = request.send(two.port());

        assertSame(first, replay);
        assertThat(replay.header("X-Request-Id")).isNotEmpty().isNotEqualTo(first.header("X-Request-Id"));
        assertThat(replay.header("X-Frame-Options")).isEqualTo("DENY");
    }

    @Test
    void sessionStandsInForAnUnknownCaller() {
        Supplier<Http> inNewSession = () -> payment()
                .key(ref)
                .header(
                        "Cookie",
                        "JSESSIONID=" + post("/session").send(two.port()).text());
        Http first = inNewSession.get();
        assertThat(Stream.of(first, inNewSession.get(), first).map(this::outcome))
                .containsExactly("201", "422 payload-mismatch", "201 replayed");
    }

    @Test
    void formWithErrorsKeepsItsToken() {
        String fields = "token=" + token(post("/idempotent/tokens")) + "&extra=x&ref=" + ref + "&amount=";
        assertThat(Stream.of("-1", "1")
                        .map(amount -> post("/form")
                                .form(fields + amount)
                                .send(one.port())
                                .text()))
                .containsExactly("correct it", "saved 1");
        assertThat(outcome(post("/form").form(fields + "1"))).isEqualTo("409 duplicate");
    }

    @Test
    void handlerThatReadsTheRequestItselfStillGetsTheBody() {
        Http request = post("/raw/" + ref).key(ref);
        assertThat(request.body("text/plain", "hello").send(one.port()).text()).isEqualTo("1 hello");
        assertThat(outcome(request.body("text/plain", "bye"))).isEqualTo("422 payload-mismatch");
    }

    @Test
    void controllerAndServiceEachHaveTheirOwnRecord() {
        Http request = post("/nested/" + ref).key(ref);
        assertThat(Stream.of(request, request, request).map(this::outcome))
                .containsExactly("500", "200", "200 replayed");
        assertThat(List.of(Effects.runs(ref), Effects.runs(ref + " ledger"))).containsExactly(2, 1);
    }

    @Test
    void flushedOutputReachesTheClientWhileTheHandlerRuns() {
        Http request = post("/trickle/" + ref).key(ref);
        CompletableFuture<Boolean> gate = Effects.hold(ref);
        try (Stream<String> body = request.sendAsync(one.port(), HttpResponse.BodyHandlers.ofLines())
                .join()
                .body()) {
            Iterator<String> lines = body.iterator();
            assertThat(lines.next()).isEqualTo("started");
            gate.complete(true);
            assertThat(lines).toIterable().containsExactly("ended");
        }
        assertThat(request.send(two.port())).hasToString("200 replayed started\nended\n");
    }

    @Test
    void hugeUploadsAndEndlessStreamsPassUnderASmallHeap() throws IOException {
        int port = LocalProcess.freePort();
        try (LocalProcess app = new LocalProcess()) {
            app.start(LocalProcess.java(
                            List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1"),
                            ServletApp.class,
                            List.of(
                                    "--server.port=" + port,
                                    "--spring.main.web-application-type=servlet",
                                    "--spring.data.redis.host="
                                            + Servers.redis().host(),
                                    "--spring.data.redis.port="
                                            + Servers.redis().port())))
                    .awaitPort(port);

            Http upload = post("/upload/a")
                    .key(ref)
                    .body(
                            "multipart/form-data; boundary=b",
                            HttpRequest.BodyPublishers.concat(
                                    HttpRequest.BodyPublishers.ofString(
                                            "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"big\"\r\n\r\n"),
                                    zeros(),
                                    HttpRequest.BodyPublishers.ofString("\r\n--b--\r\n")));
            assertThat(upload.send(port)).hasToString("200 1 " + HALF_A_GIGABYTE);
            assertThat(post("/upload-stream/b")
                            .key(ref)
                            .body("application/octet-stream", zeros())
                            .send(port))
                    .hasToString("200 1 " + HALF_A_GIGABYTE);

            for (Http download :
                    List.of(post("/endless/c").key(ref), post("/download/d").key(ref))) {
                try (InputStream body = download.sendAsync(port, HttpResponse.BodyHandlers.ofInputStream())
                        .join()
                        .body()) {
                    body.skipNBytes(HALF_A_GIGABYTE);
                    await().untilAsserted(() ->
                            assertThat(download.send(port).outcome()).isEqualTo("409 result-unavailable"));
                }
            }
        }
    }

    private static HttpRequest.BodyPublisher zeros() {
        return HttpRequest.BodyPublishers.ofByteArrays(Collections.nCopies(500, new byte[1 << 20]));
    }
}
