package dev.idempotent.sample.selectinsert;

import dev.idempotent.Idempotent;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Members {

    private final JdbcClient jdbc;

    Members(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(mode = Idempotent.Mode.LOCK, key = "#email", waitFor = "5s")
    @Transactional
    @PostMapping("/members/{email}")
    String join(@PathVariable String email) {
        if (jdbc.sql("SELECT COUNT(*) FROM member WHERE email = ?")
                        .param(email)
                        .query(Long.class)
                        .single()
                > 0) {
            return "already a member";
        }
        jdbc.sql("INSERT INTO member VALUES (?)").param(email).update();
        return "joined";
    }
}
