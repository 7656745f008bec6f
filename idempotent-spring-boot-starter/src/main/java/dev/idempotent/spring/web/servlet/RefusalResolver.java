package dev.idempotent.spring.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotencyException;
import dev.idempotent.spring.web.Problems;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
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

    RefusalResolver(Problems problems, ApplicationContext context) {
        this.problems = problems;
        this.ownHandlers = SingletonSupplier.of(() -> context.getBeanProvider(HandlerExceptionResolver.class).stream()
                .flatMap(resolver -> resolver instanceof HandlerExceptionResolverComposite composite
                        ? composite.getExceptionResolvers().stream()
                        : Stream.of(resolver))
                .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                .<HandlerExceptionResolver>map(
                        resolver -> new OwnHandlers((ExceptionHandlerExceptionResolver) resolver, context))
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
        String retryAfter = Problems.retryAfter(refusal.refusal());
        if (retryAfter != null) {
            response.setHeader(HttpHeaders.RETRY_AFTER, retryAfter);
        }
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        try {
            byte[] body = problems.body(refusal, RequestContextUtils.getLocale(request));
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
    private static final class OwnHandlers extends ExceptionHandlerExceptionResolver {

        private final ExceptionHandlerExceptionResolver application;
        private final ApplicationContext context;
        private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers = new ConcurrentHashMap<>();

        OwnHandlers(ExceptionHandlerExceptionResolver application, ApplicationContext context) {
            this.application = application;
            this.context = context;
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
                @Nullable HandlerMethod handler, Exception refusal, ServletWebRequest request) {
            Class<?> controller = handler == null ? null : handler.getBeanType();
            Method local = controller == null
                    ? null
                    : naming(controllers.computeIfAbsent(controller, ExceptionHandlerMethodResolver::new));
            if (handler != null && local != null) {
                return new ServletInvocableHandlerMethod(handler.getBean(), local, context);
            }
            for (var advice : application.getExceptionHandlerAdviceCache().entrySet()) {
                Method method = advice.getKey().isApplicableToBeanType(controller) ? naming(advice.getValue()) : null;
                if (method != null) {
                    return new ServletInvocableHandlerMethod(advice.getKey().resolveBean(), method, context);
                }
            }
            return null;
        }

        private static @Nullable Method naming(ExceptionHandlerMethodResolver handlers) {
            ExceptionHandlerMappingInfo best =
                    handlers.resolveExceptionMappingByExceptionType(IdempotencyException.class, MediaType.ALL);
            return best != null && best.getExceptionTypes().contains(IdempotencyException.class)
                    ? best.getHandlerMethod()
                    : null;
        }
    }
}
