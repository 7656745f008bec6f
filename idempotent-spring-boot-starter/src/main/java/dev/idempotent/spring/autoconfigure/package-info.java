/** Properties, auto-configuration and start-up diagnostics. */
@NullMarked
package dev.idempotent.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
