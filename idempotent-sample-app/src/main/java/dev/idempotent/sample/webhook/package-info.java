/** A signed webhook. Only a verified event reaches the guarded method, so a forged one cannot take its key. */
@NullMarked
package dev.idempotent.sample.webhook;

import org.jspecify.annotations.NullMarked;
