/** A one-way state machine. It needs no library: only one update finds the invoice still open. */
@NullMarked
package dev.idempotent.sample.state;

import org.jspecify.annotations.NullMarked;
