package dev.idempotent.spring.autoconfigure;

import dev.idempotent.store.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;

/** Reports a wrong set-up as a description and an action, without a stack trace. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> implements Ordered {

    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
        return new FailureAnalysis(cause.problem(), cause.remedy(), cause);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
