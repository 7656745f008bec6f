package dev.idempotent.http.servlet;

import dev.idempotent.http.shop.ShopController;
import dev.idempotent.http.shop.Users;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.util.ContentCachingResponseWrapper;

@SpringBootApplication(
        scanBasePackageClasses = {ServletApp.class, ShopController.class},
        proxyBeanMethods = false)
public class ServletApp {

    public static void main(String[] arguments) {
        SpringApplication.run(ServletApp.class, arguments);
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .authorizeHttpRequests(requests -> requests.requestMatchers("/admin/**")
                        .hasRole("ADMIN")
                        .anyRequest()
                        .permitAll())
                .build();
    }

    @Bean
    UserDetailsService users() {
        Map<String, UserDetails> users =
                Users.all().stream().collect(Collectors.toMap(UserDetails::getUsername, user -> user));
        return name -> User.withUserDetails(users.get(name)).build();
    }

    /** Hashing passwords properly would take most of the tests' time. */
    @Bean
    PasswordEncoder passwords() {
        return new PasswordEncoder() {
            @Override
            public String encode(CharSequence raw) {
                return "{noop}" + raw;
            }

            @Override
            public boolean matches(CharSequence raw, String encoded) {
                return encode(raw).equals(encoded);
            }
        };
    }

    /** Buffers the response, and stamps each one differently, as logging filters do. */
    @Bean
    Filter logging() {
        return (request, response, chain) -> {
            ((HttpServletResponse) response)
                    .setHeader("X-Request-Id", UUID.randomUUID().toString());
            if (((HttpServletRequest) request).getHeader("X-Log") == null) {
                chain.doFilter(request, response);
                return;
            }
            ContentCachingResponseWrapper copy = new ContentCachingResponseWrapper((HttpServletResponse) response);
            chain.doFilter(request, copy);
            copy.copyBodyToResponse();
        };
    }
}
