/** Turns a call into a record id and a fingerprint: keys, callers and canonical digests. */
@NullMarked
package dev.idempotent.spring.key;

import org.jspecify.annotations.NullMarked;
