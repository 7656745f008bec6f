package dev.idempotent.http.reactive;

import dev.idempotent.Idempotent;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.http.Effects;
import dev.idempotent.http.shop.Payment;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Handlers that stay on the event loop. */
@RestController
public class ReactiveController {

    private final Vault vault;

    ReactiveController(Vault vault) {
        this.vault = vault;
    }

    @Idempotent
    @PostMapping("/mono")
    public Mono<ResponseEntity<String>> mono(@RequestBody Mono<Payment> payment) {
        return payment.flatMap(body -> work(body.ref()))
                .map(text -> ResponseEntity.created(URI.create("/" + UUID.randomUUID()))
                        .body(text));
    }

    @Idempotent(waitFor = "20s")
    @PostMapping("/mono/patient/{ref}")
    public Mono<String> patient(@PathVariable String ref) {
        return work(ref);
    }

    @Idempotent(mode = Mode.TOKEN)
    @PostMapping("/mono/token/{ref}")
    public Mono<String> token(@PathVariable String ref) {
        return work(ref);
    }

    @Idempotent(mode = Mode.DEBOUNCE, ttl = "1m")
    @PostMapping("/mono/debounce/{ref}")
    public Mono<String> debounce(@PathVariable String ref) {
        return work(ref);
    }

    @Idempotent(mode = Mode.LOCK, key = "#ref")
    @PostMapping("/mono/lock/{ref}")
    public Mono<String> lock(@PathVariable String ref) {
        return work(ref);
    }

    @Idempotent
    @PostMapping("/mono/empty/{ref}")
    @ResponseStatus(HttpStatus.ACCEPTED)
    public Mono<Void> empty(@PathVariable String ref) {
        return work(ref).then();
    }

    @Idempotent
    @PostMapping("/flux/{ref}")
    public Flux<Map<String, String>> flux(@PathVariable String ref) {
        return work(ref).flatMapMany(text -> Flux.just(Map.of("a", text), Map.of("b", text)));
    }

    @Idempotent
    @PostMapping(path = "/events/{ref}", produces = "text/event-stream")
    public Flux<String> endless(@PathVariable String ref) {
        return work(ref)
                .thenMany(Flux.interval(Duration.ofMillis(5))
                        .onBackpressureBuffer()
                        .map(Object::toString));
    }

    @PostMapping("/service/{ref}")
    public Mono<String> service(@PathVariable String ref) {
        return vault.open(ref);
    }

    static Mono<String> work(String ref) {
        return Mono.fromCallable(() -> Effects.count(ref))
                .delayUntil(run -> Mono.fromFuture(Effects.gate(ref), true))
                .flatMap(run -> ref.startsWith("fail")
                        ? Mono.error(new IllegalStateException())
                        : Mono.just(run + " " + ThreadLocalRandom.current().nextLong()));
    }

    /** Subscribes to one handler again when it fails, from outside the guard. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor retrying() {
        NameMatchMethodPointcutAdvisor advisor =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> ((Mono<?>) call.proceed()).retry(1));
        advisor.setMappedName("retriedHandler");
        advisor.setOrder(0);
        return advisor;
    }

    @Idempotent
    @PostMapping("/mono/retried/{ref}")
    public Mono<String> retriedHandler(@PathVariable String ref) {
        return work(ref).filter(result -> !result.startsWith("1 ")).single();
    }

    @Component
    public static class Vault {
        @Idempotent(key = "#ref")
        public Mono<String> open(String ref) {
            return work(ref);
        }
    }
}
