/** A source and a sequence number: the partner's own numbering is the key. */
@NullMarked
package dev.idempotent.sample.sequence;

import org.jspecify.annotations.NullMarked;
