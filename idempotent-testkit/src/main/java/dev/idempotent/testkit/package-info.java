/** The tests that every {@link dev.idempotent.store.KeyStore} must pass. */
@NullMarked
package dev.idempotent.testkit;

import org.jspecify.annotations.NullMarked;
