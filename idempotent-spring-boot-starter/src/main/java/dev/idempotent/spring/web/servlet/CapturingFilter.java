package dev.idempotent.spring.web.servlet;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;

/** Puts an idle {@link CapturingResponse} around every response, so that views and exception handlers write to it too. */
final class CapturingFilter implements Filter, Ordered {

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        CapturingResponse capture = new CapturingResponse((HttpServletResponse) response);
        boolean escaped = true;
        try {
            chain.doFilter(request, capture);
            escaped = false;
        } finally {
            ServletExchange exchange = capture.exchange();
            if (exchange != null) {
                exchange.finish(escaped);
            }
        }
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
