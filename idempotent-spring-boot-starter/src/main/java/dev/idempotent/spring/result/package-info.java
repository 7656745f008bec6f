/** The formats in which results are stored. */
@NullMarked
package dev.idempotent.spring.result;

import org.jspecify.annotations.NullMarked;
