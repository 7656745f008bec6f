package dev.idempotent.sample.version;

import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Wallets {

    private final JdbcClient jdbc;

    Wallets(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    @PostMapping("/wallets/{id}/top-ups")
    ResponseEntity<String> topUp(@PathVariable String id, @Valid @RequestBody TopUp topUp) {
        int changed = jdbc.sql(
                        "UPDATE wallet SET balance = balance + ?, version = version + 1 WHERE id = ? AND version = ?")
                .params(topUp.amount(), id, topUp.version())
                .update();
        if (changed == 0) {
            return ResponseEntity.status(HttpStatus.CONFLICT).body("stale version");
        }
        jdbc.sql("INSERT INTO top_up VALUES (?, ?)").params(id, topUp.amount()).update();
        return ResponseEntity.ok("topped up");
    }

    record TopUp(@NotNull Long version, @NotNull @Positive BigDecimal amount) {}
}
