package dev.idempotent.spring.web.reactive;

import dev.idempotent.IdempotencyException;
import dev.idempotent.spring.web.Problems;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.server.handler.ExceptionHandlingWebHandler;
import reactor.core.publisher.Mono;

/** Shows a refusal on the application's error page. Boot hides error messages there, but this one is for the user. */
record ErrorPages(ObjectProvider<WebExceptionHandler> handlers) implements BeanPostProcessor {

    private static final String MODEL = ErrorPages.class.getName();

    /** The interface has moved between Boot 3.5 and 4. */
    private static final Set<String> ERROR_ATTRIBUTES = Set.of(
            "org.springframework.boot.webflux.error.ErrorAttributes",
            "org.springframework.boot.web.reactive.error.ErrorAttributes");

    /** Goes straight to the handlers of last resort, past any catch-all {@code @ExceptionHandler}. */
    Mono<Void> send(ServerWebExchange exchange, IdempotencyException refusal, String detail) {
        exchange.getAttributes().put(MODEL, Problems.model(refusal, detail));
        Throwable status = new ResponseStatusException(
                HttpStatusCode.valueOf(refusal.refusal().status()), detail);
        List<WebExceptionHandler> ordered = handlers.orderedStream().toList();
        return new ExceptionHandlingWebHandler(unused -> Mono.error(status), ordered).handle(exchange);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        // A final class cannot be advised, and decides for itself what its page shows.
        if (Modifier.isFinal(bean.getClass().getModifiers())
                || ClassUtils.getAllInterfacesAsSet(bean).stream()
                        .map(Class::getName)
                        .noneMatch(ERROR_ATTRIBUTES::contains)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) ErrorPages::withRefusal);
        return proxy.getProxy(bean.getClass().getClassLoader());
    }

    private static @Nullable Object withRefusal(MethodInvocation call) throws Throwable {
        Object result = call.proceed();
        if (result instanceof Map<?, ?> attributes
                && call.getMethod().getName().equals("getErrorAttributes")
                && call.getArguments()[0] instanceof ServerRequest request
                && request.attributes().get(MODEL) instanceof Map<?, ?> refusal) {
            Map<Object, Object> model = new LinkedHashMap<>(attributes);
            model.putAll(refusal);
            return model;
        }
        return result;
    }
}
