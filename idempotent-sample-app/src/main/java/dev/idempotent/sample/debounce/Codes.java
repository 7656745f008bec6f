package dev.idempotent.sample.debounce;

import dev.idempotent.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Codes {

    private final JdbcClient jdbc;

    Codes(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(mode = Idempotent.Mode.DEBOUNCE, key = "#request.phone", ttl = "60s", message = "Wait a minute.")
    @PostMapping("/codes")
    String send(@Valid @RequestBody CodeRequest request) {
        jdbc.sql("INSERT INTO sent_code VALUES (?)").param(request.phone()).update();
        return "sent";
    }

    record CodeRequest(@NotBlank String phone) {}
}
