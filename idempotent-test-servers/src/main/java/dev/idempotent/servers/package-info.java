/** Real servers for tests and benchmarks, on free loopback ports. Not published. */
@NullMarked
package dev.idempotent.servers;

import org.jspecify.annotations.NullMarked;
