package dev.idempotent.store;

import java.util.Arrays;
import java.util.Base64;

/**
 * Names a record: 192 bits of a SHA-256 digest, as 32 characters of URL-safe Base64. It holds no client text, so it
 * is safe in a Redis key, a path or a log.
 */
public record RecordId(String text) {

    /** The number of characters in an id. */
    public static final int LENGTH = 32;

    private static final String ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

    /** Takes the id from the start of a digest. */
    public static RecordId of(byte[] digest) {
        return new RecordId(Base64.getUrlEncoder().encodeToString(Arrays.copyOf(digest, LENGTH / 4 * 3)));
    }

    /** Reads an id that a person or another system supplied. */
    public static RecordId parse(String text) {
        if (text.length() != LENGTH || !text.chars().allMatch(c -> ALPHABET.indexOf(c) >= 0)) {
            throw new IllegalArgumentException("A record id is " + LENGTH + " letters, digits, '-' or '_'");
        }
        return new RecordId(text);
    }

    @Override
    public String toString() {
        return text;
    }
}
