package dev.idempotent;

/**
 * Published when nobody knows whether a call took effect: it threw after something that may have, or a retry found
 * its lease lapsed. Each instance publishes it once for a record, on a background thread.
 */
public record UnknownOutcomeEvent(String operation, String recordId) {}
