package dev.idempotent.spring.autoconfigure;

import dev.idempotent.spring.template.Disabled;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Bean;

/** Keeps the template and the token service injectable while nothing is guarded. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "idempotent.enabled", havingValue = false)
public class IdempotentDisabledAutoConfiguration {

    @Bean
    Disabled idempotentForms() {
        return new Disabled();
    }
}
