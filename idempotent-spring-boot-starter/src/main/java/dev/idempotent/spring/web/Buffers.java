package dev.idempotent.spring.web;

import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;

/** Spring's reference-counted buffers. */
public final class Buffers {

    private Buffers() {}

    /** Copies a buffer's bytes out, and releases it. */
    public static byte[] take(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        buffer.read(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }
}
