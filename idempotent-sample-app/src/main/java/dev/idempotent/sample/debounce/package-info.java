/** One verification code a minute for each phone, whoever asks. */
@NullMarked
package dev.idempotent.sample.debounce;

import org.jspecify.annotations.NullMarked;
