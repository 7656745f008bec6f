package dev.idempotent.spring.web.servlet;

import dev.idempotent.IdempotencyException;
import dev.idempotent.spring.web.Problems;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;

/** Shows a refusal on the application's error page. Boot hides error messages there, but this one is for the user. */
final class ErrorPages implements HandlerInterceptor {

    private static final String MODEL = ErrorPages.class.getName();

    static void send(
            HttpServletRequest request, HttpServletResponse response, IdempotencyException refusal, String detail)
            throws IOException {
        request.setAttribute(MODEL, Problems.model(refusal, detail));
        response.sendError(refusal.refusal().status(), detail);
    }

    @Override
    public void postHandle(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView page) {
        if (page != null && request.getAttribute(MODEL) instanceof Map<?, ?> model) {
            model.forEach((name, value) -> page.addObject((String) name, value));
        }
    }
}
