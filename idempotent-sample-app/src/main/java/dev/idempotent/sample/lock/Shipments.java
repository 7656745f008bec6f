package dev.idempotent.sample.lock;

import dev.idempotent.Idempotent;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Shipments {

    private final JdbcClient jdbc;

    Shipments(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(mode = Idempotent.Mode.LOCK, key = "#orderNo", waitFor = "5s")
    @Transactional
    @PostMapping("/parcels/{orderNo}/shipment")
    String ship(@PathVariable String orderNo) {
        String state = jdbc.sql("SELECT state FROM parcel WHERE order_no = ?")
                .param(orderNo)
                .query(String.class)
                .optional()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        if (!state.equals("PACKED")) {
            return "already shipped";
        }
        jdbc.sql("UPDATE parcel SET state = 'SHIPPED' WHERE order_no = ?")
                .param(orderNo)
                .update();
        jdbc.sql("INSERT INTO shipment VALUES (?)").param(orderNo).update();
        return "shipped";
    }
}
