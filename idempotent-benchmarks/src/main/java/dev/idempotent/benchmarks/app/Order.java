package dev.idempotent.benchmarks.app;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;

/** What is sent. */
public record Order(String account, BigDecimal amount, String currency, List<Line> lines) {

    /** An order of about 60 bytes of JSON. */
    public static final Order SMALL = ofSize(0);

    /** Returns an order of about this many bytes of JSON. */
    public static Order ofSize(int bytes) {
        return new Order(
                "acct_1042",
                new BigDecimal("19.90"),
                "EUR",
                IntStream.range(0, bytes / 78)
                        .mapToObj(i -> new Line("sku-" + (1_000_000 + i), i % 10, "A fine article of everyday use, é"))
                        .toList());
    }

    /** One line of an order. */
    public record Line(String sku, int quantity, String title) {}
}
