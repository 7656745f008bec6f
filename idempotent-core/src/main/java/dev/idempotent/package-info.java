/** What applications use: the annotation, the template, the running call's context and the refusals. */
@NullMarked
package dev.idempotent;

import org.jspecify.annotations.NullMarked;
