/** The home page, which sends each recipe twenty requests at once and counts their effects. */
@NullMarked
package dev.idempotent.sample.home;

import org.jspecify.annotations.NullMarked;
