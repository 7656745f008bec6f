package dev.idempotent.sample.home;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/**
 * How the home page tries one recipe. In each text, {@code REF} stands for a reference that is new for every try.
 *
 * @param id the recipe's package
 * @param effects the FROM and WHERE of a query that counts what happened
 * @param setUp a statement to run first, if any
 */
record Demo(String id, String title, String summary, String path, String body, String effects, String setUp) {

    static final List<Demo> ALL = List.of(
            new Demo(
                    "unguarded",
                    "No guard",
                    "For contrast: every request has its effect.",
                    "/tips",
                    "{\"orderNo\":\"REF\"}",
                    "tip WHERE order_no = ?",
                    ""),
            new Demo(
                    "token",
                    "One-time token",
                    "The server issues a token, and the first request spends it.",
                    "/users",
                    "{\"name\":\"REF\"}",
                    "shopper WHERE name = ?",
                    ""),
            new Demo(
                    "replay",
                    "Idempotency-Key",
                    "The client names the operation, and a retry gets the first response.",
                    "/payments",
                    "{\"orderNo\":\"REF\",\"amount\":42}",
                    "payment WHERE order_no = ?",
                    ""),
            new Demo(
                    "sequence",
                    "Source and sequence number",
                    "A partner numbers its own requests.",
                    "/transfers",
                    "{\"source\":\"REF\",\"seq\":1,\"amount\":42}",
                    "transfer WHERE source = ?",
                    ""),
            new Demo(
                    "webhook",
                    "Signed webhook",
                    "The signature is checked before the key is claimed.",
                    "/webhooks/payments",
                    "{\"id\":\"REF\",\"orderNo\":\"1042\"}",
                    "settlement WHERE event_id = ?",
                    ""),
            new Demo(
                    "debounce",
                    "One code a minute",
                    "The same phone is refused for sixty seconds.",
                    "/codes",
                    "{\"phone\":\"REF\"}",
                    "sent_code WHERE phone = ?",
                    ""),
            new Demo(
                    "dedup",
                    "Deduplication table",
                    "The record commits with the business row.",
                    "/refunds",
                    "{\"refundNo\":\"REF\",\"amount\":42}",
                    "refund WHERE refund_no = ?",
                    ""),
            new Demo(
                    "lock",
                    "Lock, then check again",
                    "One at a time, and each looks at the order's state.",
                    "/parcels/REF/shipment",
                    "",
                    "shipment WHERE order_no = ?",
                    "INSERT INTO parcel VALUES (?, 'PACKED')"),
            new Demo(
                    "selectinsert",
                    "Select, then insert",
                    "Safe only under a lock.",
                    "/members/REF",
                    "",
                    "member WHERE email = ?",
                    ""),
            new Demo(
                    "unique",
                    "Unique index",
                    "The database refuses the second row.",
                    "/coupons/REF/redemption",
                    "",
                    "redemption WHERE coupon = ?",
                    ""),
            new Demo(
                    "state",
                    "One-way state machine",
                    "Only an open invoice can become paid.",
                    "/invoices/REF/payment",
                    "",
                    "receipt WHERE invoice_no = ?",
                    "INSERT INTO invoice VALUES (?, 'OPEN')"),
            new Demo(
                    "version",
                    "Optimistic version",
                    "The update names the version that the client saw.",
                    "/wallets/REF/top-ups",
                    "{\"version\":0,\"amount\":42}",
                    "top_up WHERE wallet_id = ?",
                    "INSERT INTO wallet VALUES (?, 0, 0)"),
            new Demo(
                    "rowlock",
                    "SELECT … FOR UPDATE",
                    "Requests queue on the row, and see what the first one did.",
                    "/bookings/REF/cancellation",
                    "",
                    "cancellation WHERE booking_no = ?",
                    "INSERT INTO booking VALUES (?, FALSE)"),
            new Demo(
                    "queue",
                    "Buffer queue",
                    "202 at once. The consumer drops duplicates, and the client polls.",
                    "/exports",
                    "{\"requestId\":\"REF\"}",
                    "export WHERE request_id = ?",
                    ""),
            new Demo(
                    "job",
                    "Scheduled job",
                    "Once a day, however many instances or buttons fire it.",
                    "/reports/daily",
                    "",
                    "report WHERE report_day = ?",
                    ""),
            new Demo(
                    "checkout",
                    "Checkout form",
                    "A session-bound hidden token, a disabled button and Post/Redirect/Get.",
                    "/checkout",
                    "item=REF&quantity=1",
                    "purchase WHERE item = ?",
                    ""));

    static Demo named(String id) {
        return ALL.stream()
                .filter(demo -> demo.id.equals(id))
                .findFirst()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
    }
}
