/** Browser forms: one with a session-bound token and a disabled button, and one that replays. Both redirect. */
@NullMarked
package dev.idempotent.sample.checkout;

import org.jspecify.annotations.NullMarked;
