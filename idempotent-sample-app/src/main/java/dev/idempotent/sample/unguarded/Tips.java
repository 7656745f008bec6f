package dev.idempotent.sample.unguarded;

import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Tips {

    private final JdbcClient jdbc;

    Tips(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @PostMapping("/tips")
    String tip(@Valid @RequestBody Tip tip) {
        jdbc.sql("INSERT INTO tip VALUES (?)").param(tip.orderNo()).update();
        return "tipped";
    }

    record Tip(@NotBlank String orderNo) {}
}
