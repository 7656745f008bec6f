/** WebFlux: digests the requests of annotated handlers, and records and replays their responses. */
@NullMarked
package dev.idempotent.spring.web.reactive;

import org.jspecify.annotations.NullMarked;
