/** The template and the token service, for use from code. */
@NullMarked
package dev.idempotent.spring.template;

import org.jspecify.annotations.NullMarked;
