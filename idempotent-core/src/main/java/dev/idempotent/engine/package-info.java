/** The state machine that every adapter shares: claims, leases, endings and waiting. Not for applications. */
@NullMarked
package dev.idempotent.engine;

import org.jspecify.annotations.NullMarked;
