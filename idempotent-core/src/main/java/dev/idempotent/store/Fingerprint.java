package dev.idempotent.store;

import java.nio.ByteBuffer;

/** 128 bits of a digest of what must be equal on a retry. */
public record Fingerprint(long high, long low) {

    /** The fingerprint of a call that compares nothing, and the holder of a token that anybody may spend. */
    public static final Fingerprint NONE = new Fingerprint(0, 0);

    /** Reads the next 16 bytes. */
    public static Fingerprint read(ByteBuffer bytes) {
        return new Fingerprint(bytes.getLong(), bytes.getLong());
    }

    /** Writes 16 bytes. */
    public ByteBuffer writeTo(ByteBuffer bytes) {
        return bytes.putLong(high).putLong(low);
    }
}
