/** An optimistic version. It needs no library, but the version must come from the client, not from a fresh read. */
@NullMarked
package dev.idempotent.sample.version;

import org.jspecify.annotations.NullMarked;
