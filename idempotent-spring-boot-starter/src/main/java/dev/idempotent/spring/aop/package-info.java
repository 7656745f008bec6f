/** The advisors that intercept annotated methods. */
@NullMarked
package dev.idempotent.spring.aop;

import org.jspecify.annotations.NullMarked;
