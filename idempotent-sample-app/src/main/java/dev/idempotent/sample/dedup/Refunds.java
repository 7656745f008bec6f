package dev.idempotent.sample.dedup;

import dev.idempotent.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Refunds {

    private final JdbcClient jdbc;

    Refunds(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(key = "#refund.refundNo", store = "jdbc", waitFor = "5s")
    @Transactional
    @PostMapping("/refunds")
    Refund refund(@Valid @RequestBody Refund refund) {
        jdbc.sql("INSERT INTO refund VALUES (:refundNo, :amount)")
                .paramSource(refund)
                .update();
        return refund;
    }

    record Refund(
            @NotBlank String refundNo, @NotNull @Positive BigDecimal amount) {}
}
