/** Support for applications' own tests. */
@NullMarked
package dev.idempotent.spring.test;

import org.jspecify.annotations.NullMarked;
