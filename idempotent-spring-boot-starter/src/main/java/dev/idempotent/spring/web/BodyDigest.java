package dev.idempotent.spring.web;

import dev.idempotent.engine.Hasher;
import dev.idempotent.spring.key.JsonDigest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;

/** Digests a body as it goes by. It is kept, up to a limit, so that JSON can be compared whatever its spelling. */
public final class BodyDigest {

    /** How much is kept of a body that nobody else holds in memory. */
    private static final int UNBOUND_LIMIT = 1 << 20;

    /** How much is kept of JSON that is being bound to objects, which take more room than it does. */
    private static final int BOUND_LIMIT = 32 << 20;

    private final boolean json;
    private final int boundLimit;
    private final @Nullable Charset charset;
    private byte[] kept = {};
    private int length;
    private @Nullable Hasher overflow;

    /** Starts a body of the given content type, which is kept if it is JSON, or small. */
    public BodyDigest(@Nullable String contentType) {
        this(contentType, -1);
    }

    /** Starts a body that is kept, whatever its type, up to a limit or a megabyte. */
    public BodyDigest(@Nullable String contentType, int limit) {
        MediaType type = parse(contentType);
        json = type != null && (type.getSubtype().equals("json") || "json".equals(type.getSubtypeSuffix()));
        charset = type == null ? null : type.getCharset();
        boundLimit = limit < 0 && json ? BOUND_LIMIT : Math.max(UNBOUND_LIMIT, limit);
    }

    /** Takes the next bytes. */
    public void write(byte[] bytes, int offset, int count, boolean bound) {
        int limit = bound ? boundLimit : Math.max(UNBOUND_LIMIT, kept.length);
        if (overflow == null && count > limit - length) {
            overflow = new Hasher().append(kept, 0, length);
            kept = new byte[0];
        }
        if (overflow != null) {
            overflow.append(bytes, offset, count);
            return;
        }
        if (length + count > kept.length) {
            kept = Arrays.copyOf(kept, Math.min(limit, Math.max(2 * kept.length, length + count)));
        }
        System.arraycopy(bytes, offset, kept, length, count);
        length += count;
    }

    /** Takes the rest of a stream. */
    public BodyDigest drain(InputStream in) throws IOException {
        // A converter has usually read it all, and that needs no buffer.
        int first = in.read();
        if (first >= 0) {
            byte[] buffer = new byte[8192];
            buffer[0] = (byte) first;
            for (int count = 1; count >= 0; count = in.read(buffer)) {
                write(buffer, 0, count, false);
            }
        }
        return this;
    }

    /** Returns the body from an offset on, or null if it was too large to keep. */
    public @Nullable InputStream from(int offset) {
        return overflow != null ? null : new ByteArrayInputStream(kept, offset, length - offset);
    }

    /** Returns the body, or null if it was too large to keep. */
    public byte @Nullable [] bytes() {
        return overflow != null ? null : length == kept.length ? kept : Arrays.copyOf(kept, length);
    }

    /** Returns how many bytes are kept. */
    public int length() {
        return length;
    }

    /** Returns the digest. Call it once. */
    public Hasher finish() {
        Hasher canonical = overflow == null && json && length > 0 ? JsonDigest.of(kept, length, charset) : null;
        if (canonical != null) {
            return new Hasher().tag('j').add(canonical);
        }
        return new Hasher().tag('b').add(overflow != null ? overflow : new Hasher().append(kept, 0, length));
    }

    private static @Nullable MediaType parse(@Nullable String contentType) {
        if (MediaType.APPLICATION_JSON_VALUE.equals(contentType)) {
            return MediaType.APPLICATION_JSON;
        }
        try {
            return contentType == null ? null : MediaType.parseMediaType(contentType);
        } catch (InvalidMediaTypeException e) {
            return null;
        }
    }
}
