package dev.idempotent.spring;

import dev.idempotent.IdempotencyException;
import dev.idempotent.servers.Servers;
import dev.idempotent.spring.autoconfigure.IdempotentAutoConfiguration;
import dev.idempotent.spring.autoconfigure.IdempotentDisabledAutoConfiguration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** Small applications without a web server. */
final class Apps {

    static final String NO_SECURITY =
            "org.springframework.boot.security.autoconfigure.web.servlet.ServletWebSecurityAutoConfiguration,"
                    + "org.springframework.boot.security.autoconfigure.actuate.web.servlet.ManagementWebSecurityAutoConfiguration,"
                    + "org.springframework.boot.security.autoconfigure.UserDetailsServiceAutoConfiguration";

    private Apps() {}

    /** Starts one with all of Boot's auto-configuration, on the shared Redis unless the properties say otherwise. */
    static ConfigurableApplicationContext start(List<Class<?>> beans, String... properties) {
        return new SpringApplicationBuilder(Auto.class)
                .sources(beans.toArray(Class<?>[]::new))
                .web(WebApplicationType.NONE)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=warn",
                        "spring.data.redis.host=" + Servers.redis().host(),
                        "spring.data.redis.port=" + Servers.redis().port())
                .properties("spring.autoconfigure.exclude=" + NO_SECURITY)
                .properties(properties)
                .run();
    }

    /** Returns a runner with this library alone, on the memory store. */
    static ApplicationContextRunner runner() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        IdempotentAutoConfiguration.class,
                        IdempotentDisabledAutoConfiguration.class))
                .withPropertyValues("idempotent.store=memory");
    }

    /** Returns what a call returned, or the code it was refused with, or the name of what else it threw. */
    static String outcome(Callable<?> call) {
        try {
            return String.valueOf(call.call());
        } catch (IdempotencyException e) {
            return e.code();
        } catch (Exception e) {
            return e.getClass().getSimpleName();
        }
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    @EnableAutoConfiguration
    @Configuration(proxyBeanMethods = false)
    static class Auto {}
}
