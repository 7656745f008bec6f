package dev.idempotent.spring.guard;

import dev.idempotent.engine.Commit;
import dev.idempotent.engine.RunningCall;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;

/** Listens to every transaction manager, so that a running call learns of the commits that happen during it. */
public final class TransactionWatch implements BeanPostProcessor, TransactionExecutionListener {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        // Boot's customizer may have added this bean already, as it adds every listener.
        if (bean instanceof ConfigurableTransactionManager manager
                && bean instanceof PlatformTransactionManager
                && !manager.getTransactionExecutionListeners().contains(this)) {
            manager.addListener(this);
        }
        return bean;
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        RunningCall running = RunningCall.current();
        TransactionScope scope =
                running != null && failure == null && isPhysical(transaction) ? TransactionScope.current() : null;
        if (running != null && scope != null) {
            scope.watch(running.transactionBegan(transaction.getTransactionName()));
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        TransactionScope scope = isPhysical(transaction) ? TransactionScope.current() : null;
        if (scope != null) {
            // The JPA manager asks for a commit even when it knows that a rollback will come of it.
            if (transaction.isRollbackOnly()) {
                scope.beforeRollback();
            }
            scope.close();
        }
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        RunningCall running = RunningCall.current();
        if (running != null && transaction.isNested()) {
            running.transactionBegan(transaction.getTransactionName()).accept(Commit.ROLLED_BACK);
        }
    }

    private static boolean isPhysical(TransactionExecution transaction) {
        return transaction instanceof TransactionStatus && transaction.isNewTransaction() && !transaction.isNested();
    }
}
