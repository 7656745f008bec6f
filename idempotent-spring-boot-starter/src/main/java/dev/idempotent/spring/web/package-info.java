/** What the web stacks share: the request fingerprint, problem responses and the token endpoint. */
@NullMarked
package dev.idempotent.spring.web;

import org.jspecify.annotations.NullMarked;
