package dev.idempotent.engine;

/** What became of a transaction. */
public enum Commit {
    /** There was none. */
    NONE,
    COMMITTED,
    ROLLED_BACK,
    /** The commit was sent, and no answer came. */
    IN_DOUBT
}
