package dev.idempotent.spring.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotencyException;
import dev.idempotent.spring.web.OwnHandlers;
import dev.idempotent.spring.web.Problems;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;
import org.springframework.web.servlet.support.RequestContextUtils;

/**
 * Answers refusals before any catch-all handler can. It yields only to a handler that names
 * {@link IdempotencyException} itself.
 */
final class RefusalResolver implements HandlerExceptionResolver, Ordered {

    private final Problems problems;
    private final Supplier<HandlerExceptionResolver> ownHandlers;

    RefusalResolver(Problems problems, OwnHandlers own, ApplicationContext context) {
        this.problems = problems;
        this.ownHandlers = SingletonSupplier.of(() -> context.getBeanProvider(HandlerExceptionResolver.class).stream()
                .flatMap(resolver -> resolver instanceof HandlerExceptionResolverComposite composite
                        ? composite.getExceptionResolvers().stream()
                        : Stream.of(resolver))
                .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                .<HandlerExceptionResolver>map(
                        resolver -> new Selective((ExceptionHandlerExceptionResolver) resolver, own))
                .findFirst()
                .orElse((request, response, handler, failure) -> null));
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        IdempotencyException refusal = Problems.refusalIn(failure);
        if (refusal == null || response.isCommitted()) {
            return null;
        }
        ModelAndView own = ownHandlers.get().resolveException(request, response, handler, refusal);
        if (own != null) {
            return own;
        }
        Problems.headers(refusal, response::setHeader);
        try {
            Locale locale = RequestContextUtils.getLocale(request);
            if (Problems.wantsPage(request.getHeader(HttpHeaders.ACCEPT))) {
                ErrorPages.send(request, response, refusal, problems.detail(refusal, locale));
                return new ModelAndView();
            }
            byte[] body = problems.body(refusal, locale);
            response.setStatus(refusal.refusal().status());
            response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
            response.getOutputStream().write(body);
        } catch (IOException clientGone) {
            return null;
        }
        return new ModelAndView();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Spring's resolver, blind to every {@code @ExceptionHandler} that does not name the refusal. */
    private static final class Selective extends ExceptionHandlerExceptionResolver {

        private final OwnHandlers handlers;

        Selective(ExceptionHandlerExceptionResolver application, OwnHandlers handlers) {
            this.handlers = handlers;
            setArgumentResolvers(
                    requireNonNull(application.getArgumentResolvers()).getResolvers());
            setReturnValueHandlers(
                    requireNonNull(application.getReturnValueHandlers()).getHandlers());
        }

        @Override
        protected boolean hasGlobalExceptionHandlers() {
            return true;
        }

        @Override
        protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
                @Nullable HandlerMethod origin, Exception refusal, ServletWebRequest request) {
            HandlerMethod own = handlers.find(origin);
            return own == null ? null : new ServletInvocableHandlerMethod(own);
        }
    }
}
