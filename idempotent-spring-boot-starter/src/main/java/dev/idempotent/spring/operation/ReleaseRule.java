package dev.idempotent.spring.operation;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** A {@code releaseWhen} expression. One that cannot be evaluated releases nothing, because the work may be done. */
final class ReleaseRule {

    private static final Logger log = LoggerFactory.getLogger(ReleaseRule.class);

    private final Spel expression;
    private final boolean own;
    private final Method method;

    /** Takes the method's own rule, or the application's default, which need not fit every result. */
    ReleaseRule(Spel expression, boolean own, Method method) {
        this.expression = expression;
        this.own = own;
        this.method = method;
    }

    boolean matches(@Nullable Object[] arguments, @Nullable Object result) {
        try {
            return Boolean.TRUE.equals(expression.evaluateOrNull(arguments, result));
        } catch (RuntimeException e) {
            log.atLevel(own ? Level.WARN : Level.DEBUG)
                    .setCause(e)
                    .log("releaseWhen failed for {}, so the call counts as done", method);
            return false;
        }
    }
}
