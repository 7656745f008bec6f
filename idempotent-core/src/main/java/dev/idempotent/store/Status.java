package dev.idempotent.store;

import org.jspecify.annotations.Nullable;

/** A store's answer about a record. */
public sealed interface Status {

    /** There is no live record, or no token for this caller. */
    Status ABSENT = new Absent();

    /** The attempt owns the record, and asked for no fencing number. */
    Status ACQUIRED = new Acquired(0);

    /** Another attempt holds the record, and nothing more can be seen. */
    Status BUSY = new Running(null);

    /** There is no live record, or no token for this caller. */
    record Absent() implements Status {}

    /** The attempt owns the record. */
    record Acquired(long fence) implements Status {}

    /** Another attempt holds a live lease. The fingerprint is null while its transaction hides it. */
    record Running(@Nullable Fingerprint fingerprint) implements Status {}

    /** Another attempt's lease has lapsed. */
    record Abandoned(Fingerprint fingerprint) implements Status {}

    /** The call is done, or the token is spent. The result is opaque, and may be empty. */
    @SuppressWarnings("ArrayRecordComponent") // Results can be large, and are never compared.
    record Done(Fingerprint fingerprint, byte[] result) implements Status {}
}
