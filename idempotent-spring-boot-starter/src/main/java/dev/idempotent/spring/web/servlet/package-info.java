/** Spring MVC: digests the requests of annotated handlers, and records and replays their responses. */
@NullMarked
package dev.idempotent.spring.web.servlet;

import org.jspecify.annotations.NullMarked;
