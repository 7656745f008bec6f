package dev.idempotent.engine;

import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.RecordId;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** SHA-256 over values whose boundaries are unambiguous: {@code ("ab", "c")} and {@code ("a", "bc")} differ. */
public final class Hasher {

    private static final int BUFFER_LIMIT = 8192;
    private static final int INLINE_LIMIT = 256;
    private static final MessageDigest PROTOTYPE = prototype();

    private byte[] buffer;
    private int length;
    private @Nullable MessageDigest digest;

    /** Starts with room for a typical key. */
    public Hasher() {
        this(192);
    }

    /** Starts with room for this many bytes. */
    public Hasher(int capacity) {
        buffer = new byte[capacity];
    }

    /** Adds one byte that says what follows. */
    public Hasher tag(char tag) {
        reserve(1);
        buffer[length++] = (byte) tag;
        return this;
    }

    /** Adds a number, seven bits to the byte. */
    public Hasher add(long number) {
        reserve(10);
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            buffer[length++] = (byte) (rest | 0x80);
        }
        buffer[length++] = (byte) rest;
        return this;
    }

    /** Adds text, or its absence. Goes by char, because UTF-8 would turn every lone surrogate into one '?'. */
    public Hasher add(@Nullable String text) {
        if (text == null) {
            return add(0);
        }
        add(text.length() + 1L);
        for (int start = 0; start < text.length(); start += 1024) {
            int end = Math.min(text.length(), start + 1024);
            reserve(end - start);
            byte[] out = buffer;
            int at = length;
            for (int i = start; i < end; i++) {
                char c = text.charAt(i);
                if (c >= 0x80) {
                    length = at;
                    reserve(2 + end - i);
                    out = buffer;
                    at = length;
                    out[at++] = (byte) 0x80;
                    out[at++] = (byte) (c >> 8);
                }
                out[at++] = (byte) c;
            }
            length = at;
        }
        return this;
    }

    /** Adds bytes. */
    public Hasher add(byte[] bytes) {
        return add(bytes.length).append(bytes, 0, bytes.length);
    }

    /** Adds all that another hasher was given, and uses that one up. */
    public Hasher add(Hasher part) {
        return part.digest == null && part.length <= INLINE_LIMIT
                ? tag('(').add(part.length).append(part.buffer, 0, part.length)
                : tag('#').add(part.digest());
    }

    /** Adds a piece of a stream, with no boundary: give the stream a hasher of its own. */
    public Hasher append(byte[] bytes, int offset, int count) {
        if (count > BUFFER_LIMIT) {
            flush().update(bytes, offset, count);
        } else {
            reserve(count);
            System.arraycopy(bytes, offset, buffer, length, count);
            length += count;
        }
        return this;
    }

    /** Adds the rest of a stream, with no boundary. */
    public Hasher append(InputStream in) throws IOException {
        byte[] piece = new byte[BUFFER_LIMIT];
        for (int count; (count = in.read(piece)) >= 0; ) {
            append(piece, 0, count);
        }
        return this;
    }

    /** Returns a few bytes that stand for all that was added, and uses this hasher up. Short input is not hashed. */
    public byte[] summary() {
        Hasher whole = new Hasher().add(this);
        return Arrays.copyOf(whole.buffer, whole.length);
    }

    /** Returns the digest, and uses this hasher up. */
    public byte[] digest() {
        return flush().digest();
    }

    /** Returns the digest as a record id. */
    public RecordId toId() {
        return RecordId.of(digest());
    }

    /** Returns the digest as a fingerprint. */
    public Fingerprint toFingerprint() {
        return Fingerprint.read(ByteBuffer.wrap(digest()));
    }

    private void reserve(int count) {
        // Never flushes what add(Hasher) would inline, so the digest does not depend on how a stream was cut up.
        if (length > BUFFER_LIMIT) {
            flush();
        }
        if (length + count > buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.max(2 * buffer.length, length + count));
        }
    }

    private MessageDigest flush() {
        if (digest == null) {
            try {
                digest = (MessageDigest) PROTOTYPE.clone();
            } catch (CloneNotSupportedException e) {
                digest = prototype();
            }
        }
        digest.update(buffer, 0, length);
        length = 0;
        return digest;
    }

    private static MessageDigest prototype() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
