package dev.idempotent.sample.state;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Invoices {

    private final JdbcClient jdbc;

    Invoices(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    @PostMapping("/invoices/{invoiceNo}/payment")
    String pay(@PathVariable String invoiceNo) {
        if (jdbc.sql("UPDATE invoice SET state = 'PAID' WHERE invoice_no = ? AND state = 'OPEN'")
                        .param(invoiceNo)
                        .update()
                == 0) {
            return "not open";
        }
        jdbc.sql("INSERT INTO receipt VALUES (?)").param(invoiceNo).update();
        return "paid";
    }
}
