package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.idempotent.store.Attempt;
import dev.idempotent.store.Entry.State;
import dev.idempotent.store.Fingerprint;
import dev.idempotent.store.RecordId;
import dev.idempotent.store.Status;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/** The layout of keys, records and replies. {@code batch.lua} describes it, and is the other half. */
final class Records {

    static final byte[] NONE = {};

    private static final String PREFIX = "idempotent:";
    private static final byte VERSION = 1;
    private static final int FINGERPRINT_AT = 18;
    private static final int HEADER = 34;

    private Records() {}

    static byte[] key(RecordId id) {
        return (PREFIX + id.text()).getBytes(US_ASCII);
    }

    static RecordId id(byte[] key) {
        return new RecordId(new String(key, US_ASCII).replace(PREFIX, ""));
    }

    static byte[] running(Attempt attempt) {
        return of(State.RUNNING, attempt, ("." + attempt.ttl().toMillis()).getBytes(US_ASCII));
    }

    static byte[] of(State state, Attempt attempt, byte[] tail) {
        return of(state, attempt.owner(), attempt.fingerprint(), tail);
    }

    static byte[] of(State state, UUID owner, Fingerprint fingerprint, byte[] tail) {
        ByteBuffer record = ByteBuffer.allocate(HEADER + tail.length)
                .put(VERSION)
                .put((byte) state.letter())
                .putLong(owner.getMostSignificantBits())
                .putLong(owner.getLeastSignificantBits());
        return fingerprint.writeTo(record).put(tail).array();
    }

    static int options(Attempt attempt) {
        return (attempt.wants(Attempt.Option.TAKE_OVER) ? 1 : 0)
                | (attempt.wants(Attempt.Option.FENCE) ? 2 : 0)
                | (attempt.wants(Attempt.Option.NOTIFY) ? 4 : 0);
    }

    static Status status(byte[] reply) {
        return switch (reply[0]) {
            case 'A' -> reply.length == 1 ? Status.ACQUIRED : new Status.Acquired(Long.parseLong(text(reply)));
            case 'R' -> new Status.Running(fingerprint(reply, 1));
            case 'U' -> new Status.Abandoned(fingerprint(reply, 1));
            case VERSION ->
                new Status.Done(fingerprint(reply, FINGERPRINT_AT), Arrays.copyOfRange(reply, HEADER, reply.length));
            default -> Status.ABSENT;
        };
    }

    /** Returns whether the operation took effect. */
    static boolean wrote(byte[] reply) {
        return reply[0] == 'Y' || reply[0] == 'A';
    }

    static boolean isError(byte[] reply) {
        return reply[0] == '!';
    }

    static boolean isTooLargeForBatch(byte[] reply) {
        return reply[0] == 'L';
    }

    static String text(byte[] reply) {
        return new String(reply, 1, reply.length - 1, UTF_8);
    }

    private static Fingerprint fingerprint(byte[] reply, int offset) {
        return Fingerprint.read(ByteBuffer.wrap(reply, offset, 16));
    }
}
