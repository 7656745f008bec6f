package dev.idempotent.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotentContext;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.operation.Operations;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/** Intercepts annotated methods, inside method security and outside their transaction. */
public final class IdempotentAdvisor implements PointcutAdvisor, MethodInterceptor, Ordered {

    private final Pointcut pointcut = new AnnotatedMethods();
    private final Supplier<Operations> operations;
    private final Supplier<Invocations> invocations;
    private final int order;

    /** Takes its collaborators lazily: an advisor is made before beans can be post-processed. */
    public IdempotentAdvisor(Supplier<Operations> operations, Supplier<Invocations> invocations, int order) {
        this.operations = SingletonSupplier.of(operations);
        this.invocations = SingletonSupplier.of(invocations);
        this.order = order;
    }

    /** Returns an advisor that guards nothing, and only gives annotated methods their {@link IdempotentContext}. */
    public static Advisor contextOnly() {
        return new DefaultPointcutAdvisor(new AnnotatedMethods(), (MethodInterceptor) invocation -> {
            RunningCall running = RunningCall.unguarded();
            try {
                return invocation.proceed();
            } finally {
                running.exit();
            }
        });
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Class<?> type = AopProxyUtils.ultimateTargetClass(requireNonNull(invocation.getThis()));
        Operation operation = requireNonNull(operations.get().find(invocation.getMethod(), type));
        return invocations.get().invoke(operation, (ProxyMethodInvocation) invocation);
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return this;
    }

    @Override
    public int getOrder() {
        return order;
    }
}
