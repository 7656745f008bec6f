package dev.idempotent.benchmarks.app;

import static java.util.Objects.requireNonNull;

import dev.idempotent.Idempotent;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

/** A transaction of one insert: unguarded, with the annotation, and with a record that commits step by step. */
public class Ledger {

    private final JdbcTemplate jdbc;
    private final TransactionTemplate transaction;

    Ledger(JdbcTemplate jdbc, TransactionTemplate transaction) {
        this.jdbc = jdbc;
        this.transaction = transaction;
        jdbc.execute("CREATE TABLE entry (id BIGSERIAL PRIMARY KEY, reference TEXT, amount NUMERIC)");
        jdbc.execute("CREATE TABLE by_hand (id TEXT PRIMARY KEY, fingerprint BYTEA, result TEXT, expiry TIMESTAMPTZ)");
        jdbc.execute("CREATE INDEX ON by_hand (expiry)");
    }

    /** No guard. */
    @Transactional
    public Receipt unguarded(String key, Order order) {
        jdbc.update("INSERT INTO entry (reference, amount) VALUES (?, ?)", key, order.amount());
        return Receipt.of(order);
    }

    /** The annotation. */
    @Transactional
    @Idempotent(key = "#key")
    public Receipt idempotent(String key, Order order) {
        return unguarded(key, order);
    }

    /** A select, an insert and an update of the record, each committed separately. */
    public Receipt byHand(String key, Order order) throws NoSuchAlgorithmException {
        JsonMapper json = JsonMapper.shared();
        List<String> stored =
                jdbc.query("SELECT result FROM by_hand WHERE id = ?", (row, number) -> row.getString(1), key);
        if (!stored.isEmpty()) {
            return json.readValue(stored.get(0), Receipt.class);
        }
        jdbc.update(
                "INSERT INTO by_hand VALUES (?, ?, NULL, now() + interval '1 day')",
                key,
                MessageDigest.getInstance("SHA-256").digest(json.writeValueAsBytes(order)));
        Receipt receipt = requireNonNull(transaction.execute(status -> unguarded(key, order)));
        jdbc.update("UPDATE by_hand SET result = ? WHERE id = ?", json.writeValueAsString(receipt), key);
        return receipt;
    }
}
