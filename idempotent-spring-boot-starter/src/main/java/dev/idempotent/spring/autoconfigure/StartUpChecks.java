package dev.idempotent.spring.autoconfigure;

import dev.idempotent.Idempotent;
import dev.idempotent.spring.guard.Engines;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.operation.Operations;
import dev.idempotent.store.SetupException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Once all beans exist, opens every store in use and checks what no single annotation can tell. */
record StartUpChecks(Operations operations, Engines engines, ConfigurableListableBeanFactory beans, boolean web)
        implements SmartInitializingSingleton {

    @Override
    public void afterSingletonsInstantiated() {
        // Lazy and prototype beans have not been through the post-processor yet.
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.containsSingleton(name)
                            || beans.getBeanDefinition(name).isAbstract()
                    ? null
                    : beans.getType(name, false);
            if (type != null) {
                operations.scan(type);
            }
        }
        engines.get("");
        for (Operation operation : operations.all()) {
            try {
                engines.get(operation.policy().store());
                // Controllers are also loaded without a server, by tests and batch runs.
                if (!web
                        && !operation.isHandler()
                        && operation.key() == null
                        && operation.policy().mode() != Idempotent.Mode.DEBOUNCE) {
                    throw new SetupException(
                            "Its key would come from an HTTP request, and this is not a web application.",
                            "Give it a key, as in key = \"#order.id\".");
                }
            } catch (SetupException e) {
                throw new SetupException(
                        "@Idempotent on " + operation.signature() + ": " + e.problem(), e.remedy(), e.getCause());
            }
        }
    }
}
