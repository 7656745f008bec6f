package dev.idempotent.sample.rowlock;

import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Bookings {

    private final JdbcClient jdbc;

    Bookings(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    @PostMapping("/bookings/{bookingNo}/cancellation")
    String cancel(@PathVariable String bookingNo) {
        boolean cancelled = jdbc.sql("SELECT cancelled FROM booking WHERE booking_no = ? FOR UPDATE")
                .param(bookingNo)
                .query(Boolean.class)
                .optional()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        if (cancelled) {
            return "already cancelled";
        }
        jdbc.sql("UPDATE booking SET cancelled = TRUE WHERE booking_no = ?")
                .param(bookingNo)
                .update();
        jdbc.sql("INSERT INTO cancellation VALUES (?)").param(bookingNo).update();
        return "cancelled";
    }
}
