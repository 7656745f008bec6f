package dev.idempotent.sample.replay;

import dev.idempotent.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Payments {

    private final JdbcClient jdbc;

    Payments(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent
    @PostMapping("/payments")
    Receipt pay(@Valid @RequestBody Payment payment) {
        return charge(payment);
    }

    private Receipt charge(Payment payment) {
        Receipt receipt = new Receipt(UUID.randomUUID().toString(), payment.amount());
        jdbc.sql("INSERT INTO payment VALUES (?, ?, ?)")
                .params(receipt.id(), payment.orderNo(), payment.amount())
                .update();
        return receipt;
    }

    record Payment(
            @NotBlank String orderNo, @NotNull @Positive BigDecimal amount) {}

    record Receipt(String id, BigDecimal amount) {}
}
