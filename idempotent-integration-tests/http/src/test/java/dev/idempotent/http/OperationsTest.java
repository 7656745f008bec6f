package dev.idempotent.http;

import static dev.idempotent.servers.Http.get;
import static dev.idempotent.servers.Http.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.idempotent.UnknownOutcomeEvent;
import dev.idempotent.http.servlet.ServletApp;
import dev.idempotent.servers.Http;
import dev.idempotent.servers.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ApplicationListener;

class OperationsTest {

    private final String ref = UUID.randomUUID().toString();
    private final Http timesOut =
            post("/fails/" + ref + "?how=timeout").key(ref).user("alice");

    private static Instance start(String... properties) {
        return Instance.start(
                ServletApp.class,
                WebApplicationType.SERVLET,
                Stream.concat(
                                Stream.of(
                                        "management.endpoints.web.exposure.include=idempotent,health",
                                        "management.endpoint.health.show-components=always"),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }

    private static Http forget(String id) {
        return new Http("DELETE", "/actuator/idempotent/" + id, List.of(), HttpRequest.BodyPublishers.noBody());
    }

    @Test
    void callsAreCountedAndAnUnknownOutcomeIsAnnouncedAndCanBeLookedUp() {
        try (Instance app = start()) {
            List<Object> events = new CopyOnWriteArrayList<>();
            app.context().addApplicationListener(ApplicationListener.forPayload(events::add));
            Http order = post("/unbound/" + ref);
            Stream.of(order.key(ref), order.key(ref), order, timesOut).forEach(request -> request.send(app.port()));
            String id = timesOut.send(app.port()).member("recordId");

            MeterRegistry meters = app.context().getBean(MeterRegistry.class);
            for (String outcome : List.of("executed", "replayed", "key-missing")) {
                assertThat(meters.get("idempotent.calls")
                                .tags("operation", "POST /unbound/{}", "mode", "REPLAY", "outcome", outcome)
                                .counter()
                                .count())
                        .isOne();
            }
            assertThat(meters.get("idempotent.decision")
                            .tag("outcome", "replayed")
                            .timer()
                            .count())
                    .isOne();
            assertThat(meters.get("idempotent.store")
                            .tag("result", "answered")
                            .timer()
                            .count())
                    .isPositive();
            assertThat(meters.get("idempotent.leases.lost").functionCounter().count())
                    .isZero();
            assertThat(meters.getMeters().stream()
                            .map(meter -> meter.getId().toString())
                            .filter(name -> name.contains("idempotent.")))
                    .noneMatch(name -> name.contains(ref) || name.contains("alice"));
            await().untilAsserted(
                            () -> assertThat(events).containsExactly(new UnknownOutcomeEvent("POST /fails/{}", id)));

            assertThat(get("/actuator/idempotent").send(app.port()).text())
                    .contains("ShopController.pay(", "at most once", "PT24H", "RedisKeyStore");
            assertThat(get("/actuator/idempotent/" + id).send(app.port()).member("state"))
                    .isEqualTo("UNKNOWN");
            assertThat(forget(id).send(app.port()).status()).isGreaterThanOrEqualTo(400);
            assertThat(timesOut.send(app.port()).outcome()).isEqualTo("409 outcome-unknown");
        }
    }

    @Test
    void recordIsForgottenWithWriteAccessAndHealthFollowsTheStore() {
        try (RedisServer redis = RedisServer.start();
                Instance app = start(
                        "management.endpoint.idempotent.access=unrestricted",
                        "management.health.redis.enabled=false",
                        "spring.data.redis.host=127.0.0.1",
                        "spring.data.redis.port=" + redis.port())) {
            timesOut.send(app.port());
            assertThat(forget(timesOut.send(app.port()).member("recordId"))
                            .send(app.port())
                            .text())
                    .isEqualTo("{\"forgotten\":true}");
            assertThat(timesOut.send(app.port()).status()).isEqualTo(500);

            assertThat(get("/actuator/health/idempotent").send(app.port()).member("status"))
                    .isEqualTo("UP");
            redis.process().kill();
            assertThat(get("/actuator/health/idempotent").send(app.port()).member("status"))
                    .isEqualTo("DOWN");
        }
    }
}
