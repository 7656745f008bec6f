package dev.idempotent.spring.aop;

import dev.idempotent.spring.guard.Body;
import dev.idempotent.spring.operation.Trigger;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Appends a second advisor to annotated methods, so that the guard can step in inside their transaction. No order can
 * do that, because the transaction advisor already has the last one.
 */
public final class TransactionHook extends AbstractBeanFactoryAwareAdvisingPostProcessor {

    private static final long serialVersionUID = 1L;
    private static final String HOOK = TransactionHook.class.getName();

    /** Creates the post-processor. */
    public TransactionHook() {
        advisor = new DefaultPointcutAdvisor(new AnnotatedMethods(), (MethodInterceptor) TransactionHook::invoke);
    }

    @Override
    protected boolean isEligible(Object bean, String beanName) {
        return false; // It only ever adds to a proxy that exists.
    }

    static Body bodyOf(ProxyMethodInvocation invocation, Trigger.Delivery delivery) {

        return new Body.Transactional() {
            @Override
            public @Nullable Object proceed() throws Throwable {
                delivery.started();
                return invocation.proceed();
            }

            @Override
            public @Nullable Object proceed(Body.Hook hook) throws Throwable {
                invocation.setUserAttribute(HOOK, (Body.Hook) rest -> hook.around(() -> {
                    delivery.started();
                    return rest.proceed();
                }));
                return invocation.invocableClone().proceed();
            }
        };
    }

    private static @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (!(((ProxyMethodInvocation) invocation).getUserAttribute(HOOK) instanceof Body.Hook hook)) {
            return invocation.proceed();
        }
        return hook.around(() -> {
            Object result = invocation.proceed();
            // The result is about to be stored, so entities in it need their versions and generated values.
            if (TransactionSynchronizationManager.isActualTransactionActive()) {
                TransactionStatus transaction = TransactionAspectSupport.currentTransactionStatus();
                if (!transaction.isRollbackOnly()) {
                    transaction.flush();
                }
            }
            return result;
        });
    }
}
