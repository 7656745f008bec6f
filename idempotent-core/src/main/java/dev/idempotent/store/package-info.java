/** The {@link dev.idempotent.store.KeyStore} SPI, the values that cross it, and the memory store. */
@NullMarked
package dev.idempotent.store;

import org.jspecify.annotations.NullMarked;
