package dev.idempotent.benchmarks.app;

import dev.idempotent.Idempotent;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The same handler, unguarded and behind each guard. */
@RestController
class Endpoints {

    @PostMapping("/unguarded")
    Receipt unguarded(@RequestHeader("Idempotency-Key") String key, @RequestBody Order order) {
        return Receipt.of(order);
    }

    @Floor
    @PostMapping("/floor")
    Receipt floorOverHttp(@RequestHeader("Idempotency-Key") String key, @RequestBody Order order) {
        return Receipt.of(order);
    }

    @Idempotent
    @PostMapping("/idempotent")
    Receipt idempotent(@RequestHeader("Idempotency-Key") String key, @RequestBody Order order) {
        return Receipt.of(order);
    }

    @PostMapping("/mono/unguarded")
    Mono<Receipt> unguardedMono(@RequestBody Order order) {
        return Mono.just(Receipt.of(order));
    }

    @Idempotent
    @PostMapping("/mono/idempotent")
    Mono<Receipt> idempotentMono(@RequestBody Order order) {
        return Mono.just(Receipt.of(order));
    }
}
