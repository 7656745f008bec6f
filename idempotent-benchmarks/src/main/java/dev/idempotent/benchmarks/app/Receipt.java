package dev.idempotent.benchmarks.app;

import java.math.BigDecimal;
import java.util.List;

/** What is returned: 60 bytes of JSON, and the order's lines. */
public record Receipt(String id, String status, BigDecimal amount, List<Order.Line> lines) {

    static Receipt of(Order order) {
        return new Receipt("pay_0042", "paid", order.amount(), order.lines());
    }
}
