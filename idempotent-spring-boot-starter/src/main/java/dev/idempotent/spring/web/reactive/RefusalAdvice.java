package dev.idempotent.spring.web.reactive;

import dev.idempotent.IdempotencyException;
import dev.idempotent.spring.web.OwnHandlers;
import dev.idempotent.spring.web.Problems;
import java.util.Locale;
import java.util.Objects;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.result.method.InvocableHandlerMethod;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Answers refusals before any catch-all advice can. It yields only to a handler that names the exception itself. */
@ControllerAdvice
@Order(Ordered.HIGHEST_PRECEDENCE)
final class RefusalAdvice {

    private final Problems problems;
    private final OwnHandlers ownHandlers;
    private final ResultWriter results;
    private final ErrorPages pages;

    RefusalAdvice(Problems problems, OwnHandlers ownHandlers, ResultWriter results, ErrorPages pages) {
        this.problems = problems;
        this.ownHandlers = ownHandlers;
        this.results = results;
        this.pages = pages;
    }

    @ExceptionHandler
    Mono<Void> answer(IdempotencyException refusal, ServerWebExchange exchange) {
        ServerHttpResponse response = exchange.getResponse();
        Locale locale =
                Objects.requireNonNullElseGet(exchange.getLocaleContext().getLocale(), Locale::getDefault);
        response.getHeaders().clearContentHeaders();
        exchange.getAttributes().remove(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE);
        HandlerMethod own = ownHandlers.find(
                (Object) exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE)
                                instanceof HandlerMethod origin
                        ? origin
                        : null);
        if (own != null) {
            return new InvocableHandlerMethod(own)
                    .invoke(exchange, new BindingContext(), refusal, exchange, exchange.getRequest(), response, locale)
                    .flatMap(result -> results.write(exchange, result));
        }
        Problems.headers(refusal, response.getHeaders()::set);
        if (Problems.wantsPage(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            return pages.send(exchange, refusal, problems.detail(refusal, locale));
        }
        response.setStatusCode(HttpStatusCode.valueOf(refusal.refusal().status()));
        response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(problems.body(refusal, locale))));
    }
}
