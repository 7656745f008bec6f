/** A one-time token: the client gets one from {@code POST /idempotent/tokens}, and the first request spends it. */
@NullMarked
package dev.idempotent.sample.token;

import org.jspecify.annotations.NullMarked;
