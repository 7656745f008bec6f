package dev.idempotent.sample.token;

import dev.idempotent.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Users {

    private final JdbcClient jdbc;

    Users(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(mode = Idempotent.Mode.TOKEN)
    @PostMapping("/users")
    @ResponseStatus(HttpStatus.CREATED)
    Shopper register(@Valid @RequestBody Shopper shopper) {
        jdbc.sql("INSERT INTO shopper VALUES (?)").param(shopper.name()).update();
        return shopper;
    }

    record Shopper(@NotBlank String name) {}
}
