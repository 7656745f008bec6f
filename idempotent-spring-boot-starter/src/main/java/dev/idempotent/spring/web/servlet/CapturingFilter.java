package dev.idempotent.spring.web.servlet;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.util.WebUtils;

/** Puts an idle {@link CapturingResponse} around every response, so that views and exception handlers write to it too. */
final class CapturingFilter implements Filter {

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        CapturingResponse resumed = request.getDispatcherType() == DispatcherType.ASYNC
                ? WebUtils.getNativeResponse(response, CapturingResponse.class)
                : null;
        CapturingResponse capture = resumed != null ? resumed : new CapturingResponse((HttpServletResponse) response);
        boolean escaped = true;
        try {
            chain.doFilter(request, resumed != null ? response : capture);
            escaped = false;
        } finally {
            ServletExchange exchange = capture.exchange();
            if (exchange != null) {
                finishOrWait(exchange, request, escaped);
            }
        }
    }

    /** Ends an exchange, unless its request goes on asynchronously. */
    static void finishOrWait(ServletExchange exchange, ServletRequest request, boolean escaped) throws IOException {
        if (!WebAsyncUtils.getAsyncManager(request).isConcurrentHandlingStarted() || escaped) {
            exchange.finish(escaped);
            return;
        }
        request.getAsyncContext().addListener(new AsyncListener() {
            @Override
            public void onTimeout(AsyncEvent event) {
                exchange.abandoned();
            }

            @Override
            public void onError(AsyncEvent event) {
                exchange.abandoned();
            }

            @Override
            public void onComplete(AsyncEvent event) {
                exchange.abandoned(); // This changes nothing for an exchange that has been recorded.
            }

            @Override
            public void onStartAsync(AsyncEvent event) {}
        });
    }
}
