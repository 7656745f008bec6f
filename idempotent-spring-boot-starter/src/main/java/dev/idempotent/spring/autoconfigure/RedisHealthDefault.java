package dev.idempotent.spring.autoconfigure;

import java.util.Map;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * The starter puts Spring Data Redis on the class path, so Boot would report an application without any Redis as
 * down. Where another store is chosen and no Redis is configured, that health check is off by default.
 */
final class RedisHealthDefault implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        ConfigurableEnvironment environment = context.getEnvironment();
        Binder binder = Binder.get(environment);
        boolean usesRedis = binder.bind("idempotent.store", String.class)
                        .orElseGet(() -> "redis")
                        .equals("redis")
                && binder.bind("idempotent.enabled", Boolean.class).orElseGet(() -> true);
        if (!usesRedis
                && !binder.bind("spring.data.redis", Bindable.mapOf(String.class, Object.class))
                        .isBound()) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource(
                            "idempotentDefaults", Map.of("management.health.redis.enabled", false)));
        }
    }
}
