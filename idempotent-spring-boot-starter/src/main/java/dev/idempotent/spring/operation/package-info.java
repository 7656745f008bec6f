/** The annotation, parsed and checked once for each method. */
@NullMarked
package dev.idempotent.spring.operation;

import org.jspecify.annotations.NullMarked;
