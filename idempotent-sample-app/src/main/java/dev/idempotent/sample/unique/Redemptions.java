package dev.idempotent.sample.unique;

import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Redemptions {

    private final JdbcClient jdbc;

    Redemptions(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Not transactional: on PostgreSQL, the failed insert would abort the transaction. */
    @PostMapping("/coupons/{coupon}/redemption")
    String redeem(@PathVariable String coupon) {
        try {
            jdbc.sql("INSERT INTO redemption VALUES (?)").param(coupon).update();
            return "redeemed";
        } catch (DuplicateKeyException e) {
            return "already redeemed";
        }
    }
}
