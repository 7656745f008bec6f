package dev.idempotent.http.shop;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Idempotent;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.Idempotent.Scope;
import dev.idempotent.http.Effects;
import jakarta.validation.Valid;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.springframework.core.annotation.Order;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Handlers that work on either web stack. Every run gives a different response, so a replay is easy to tell. */
@RestController
public class ShopController {

    private final Ledger ledger;

    ShopController(Ledger ledger) {
        this.ledger = ledger;
    }

    @Idempotent
    @PostMapping({"/payments", "/accounts/{account}/payments"})
    public ResponseEntity<?> pay(@Valid @RequestBody Payment payment) {
        return ResponseEntity.status(201)
                .header("Location", "/payments/" + UUID.randomUUID())
                .header("X-Many", "a", "b")
                .header("Set-Cookie", "secret=1")
                .header("X-Auth-Token", "secret")
                .body(receipt(payment.ref()));
    }

    @Idempotent(mode = Mode.TOKEN)
    @PostMapping("/users")
    public Map<String, Object> register(@Valid @RequestBody Payment form) {
        Map<String, Object> receipt = receipt(form.ref());
        if ("fail".equals(form.extra())) {
            throw new IllegalStateException("failed");
        }
        return receipt;
    }

    @Idempotent(key = "#ref")
    @PostMapping("/orders/{ref}")
    public Map<String, Object> order(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent(key = "#ref", scope = Scope.SHARED)
    @PostMapping("/shared/{ref}")
    public Map<String, Object> shared(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent(key = "#ref", scope = Scope.CALLER)
    @PostMapping("/own/{ref}")
    public Map<String, Object> own(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent(key = "#payment.ref + ':' + #payment.extra")
    @PostMapping("/events")
    public Map<String, Object> event(@RequestBody Payment payment) {
        return receipt(payment.ref());
    }

    @Idempotent(required = false)
    @PostMapping("/optional/{ref}")
    public Map<String, Object> optional(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent
    @PostMapping({"/unbound/{ref}", "/admin/{ref}"})
    public Map<String, Object> unbound(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent(waitFor = "20s")
    @PostMapping("/patient/{ref}")
    public Map<String, Object> patient(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent(mode = Mode.DEBOUNCE, ttl = "1m", message = "Slow down")
    @PostMapping("/codes")
    public Map<String, Object> code(@RequestBody Payment payment) {
        return receipt(payment.ref());
    }

    @Idempotent(mode = Mode.LOCK, key = "#ref")
    @PostMapping("/locks/{ref}")
    public Map<String, Object> lock(@PathVariable String ref) {
        return receipt(ref);
    }

    @Idempotent
    @PostMapping("/void/{ref}")
    @ResponseStatus(HttpStatus.ACCEPTED)
    public void nothing(@PathVariable String ref) {
        Effects.run(ref);
    }

    @Idempotent
    @PostMapping("/null/{ref}")
    public Payment none(@PathVariable String ref) {
        Effects.run(ref);
        return null;
    }

    @Idempotent
    @PostMapping("/primitive/{ref}")
    public int primitive(@PathVariable String ref) {
        return Effects.run(ref);
    }

    @Idempotent
    @PostMapping("/page/{ref}")
    public Page<Map<String, Object>> page(@PathVariable String ref) {
        return new PageImpl<>(List.of(receipt(ref)), PageRequest.of(0, 10), 1);
    }

    @Idempotent
    @PostMapping(path = "/binary/{ref}", produces = "application/octet-stream")
    public byte[] binary(@PathVariable String ref, @RequestParam(defaultValue = "5000") int size) {
        byte[] bytes = new byte[size];
        new Random(Effects.run(ref)).nextBytes(bytes);
        return bytes;
    }

    @Idempotent
    @PostMapping("/status/{ref}")
    public ResponseEntity<Map<String, Object>> status(@PathVariable String ref, @RequestParam int status) {
        return ResponseEntity.status(status).body(receipt(ref));
    }

    @Idempotent(keepOn = Declined.class, releaseWhen = "#result['code'] != 0")
    @PostMapping("/fails/{ref}")
    public Map<String, Object> fails(@PathVariable String ref, @RequestParam String how) {
        Effects.run(ref);
        return switch (how) {
            case "envelope" -> Map.of("code", 7);
            case "handled" -> throw new UnsupportedOperationException();
            case "declined" -> throw new Declined();
            case "timeout" -> throw new UncheckedIOException(new SocketTimeoutException("Read timed out"));
            case "unreachable" -> throw new UncheckedIOException(new SocketTimeoutException("Connect timed out"));
            case "unwritable" -> Map.of("code", 0, "value", new Unwritable());
            default -> throw new IllegalStateException("failed");
        };
    }

    @Idempotent
    @PostMapping("/nested/{ref}")
    public String nested(@PathVariable String ref) {
        String entry = ledger.book(ref);
        if (Effects.run(ref) == 1) {
            throw new IllegalStateException("failed after booking");
        }
        return entry;
    }

    /** Answers as Stripe's API does. */
    @Idempotent
    @PostMapping("/v1/customers")
    public Map<String, String> customer(@ModelAttribute Payment form) {
        return Map.of("object", "customer", "id", "cus_" + Effects.run(form.ref()));
    }

    @PostMapping("/plain/{ref}")
    public String plain(@PathVariable String ref) {
        return "" + Effects.run(ref);
    }

    private static Map<String, Object> receipt(String ref) {
        return Map.of("run", Effects.run(ref), "id", UUID.randomUUID().toString(), "text", "谢谢");
    }

    public static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    public static final class Unwritable {
        @SuppressWarnings("DoNotCallSuggester")
        public String getValue() {
            throw new IllegalStateException("cannot be written");
        }
    }

    /** A catch-all, as many applications have. */
    @RestControllerAdvice
    @Order(1)
    public static class Handlers {

        @ExceptionHandler(Exception.class)
        public ResponseEntity<String> anything(Exception failure) {
            return ResponseEntity.status(
                            failure instanceof ErrorResponse known
                                    ? known.getStatusCode().value()
                                    : 500)
                    .body("catch-all");
        }

        @ExceptionHandler(UnsupportedOperationException.class)
        public String asSuccess() {
            return "sorry";
        }

        @ExceptionHandler(Declined.class)
        public ResponseEntity<String> declined() {
            return ResponseEntity.status(402).body("declined " + UUID.randomUUID());
        }
    }

    @RestController
    public static class Branded {
        @Idempotent
        @PostMapping("/branded")
        public String branded() {
            return "ran";
        }
    }

    @RestControllerAdvice(assignableTypes = Branded.class)
    @Order(2)
    public static class BrandedRefusals {
        @ExceptionHandler
        public ResponseEntity<String> refused(IdempotencyException refusal) {
            return ResponseEntity.status(418).body(refusal.code());
        }
    }

    @Component
    public static class Ledger {
        @Idempotent
        public String book(String ref) {
            return "entry " + Effects.run(ref + " ledger") + " " + UUID.randomUUID();
        }
    }
}
