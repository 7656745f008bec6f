package dev.idempotent.redis;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the Redis store is configured with.
 *
 * @param timeout the longest that any operation takes
 * @param allowEviction whether to accept a server that may drop records when it is full
 * @param minReplicas how many replicas must acknowledge a write; null for one if the primary has any
 */
public record RedisSettings(
        Duration timeout, boolean allowEviction, @Nullable Integer minReplicas) {}
