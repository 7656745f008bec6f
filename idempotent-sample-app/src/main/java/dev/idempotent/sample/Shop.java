package dev.idempotent.sample;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpMethod;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher;

/** The sample application. */
@SpringBootApplication
@EnableScheduling
public class Shop {

    /** Starts the shop. */
    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    /** Nobody logs in. The browser forms have CSRF protection, and the API uses no cookies. */
    @Bean
    SecurityFilterChain security(HttpSecurity http) {
        return http.csrf(csrf -> csrf.requireCsrfProtectionMatcher(
                        PathPatternRequestMatcher.withDefaults().matcher(HttpMethod.POST, "/checkout/**")))
                .build();
    }
}
