/** Metrics, events, the actuator endpoint, health and OpenAPI. Each is there only if its library is. */
@NullMarked
package dev.idempotent.spring.ops;

import org.jspecify.annotations.NullMarked;
