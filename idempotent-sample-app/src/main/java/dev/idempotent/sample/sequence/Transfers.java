package dev.idempotent.sample.sequence;

import dev.idempotent.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Transfers {

    private final JdbcClient jdbc;

    Transfers(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(key = "#transfer.source + ':' + #transfer.seq", waitFor = "5s")
    @PostMapping("/transfers")
    String receive(@Valid @RequestBody Transfer transfer) {
        jdbc.sql("INSERT INTO transfer VALUES (:source, :seq, :amount)")
                .paramSource(transfer)
                .update();
        return "booked";
    }

    record Transfer(
            @NotBlank String source,
            @NotNull Long seq,
            @NotNull @Positive BigDecimal amount) {}
}
