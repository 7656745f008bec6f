package dev.idempotent.spring.web.reactive;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Writes a handler's result with the application's own result handlers. */
record ResultWriter(List<HandlerResultHandler> handlers) {

    Mono<Void> write(ServerWebExchange exchange, HandlerResult result) {
        HandlerResultHandler handler = handlerOf(result);
        return handler == null
                ? Mono.error(new IllegalStateException("Nothing can write a " + result.getReturnType()))
                : Mono.defer(() -> handler.handleResult(exchange, result));
    }

    @Nullable HandlerResultHandler handlerOf(HandlerResult result) {
        for (HandlerResultHandler handler : handlers) {
            if (handler.supports(result)) {
                return handler;
            }
        }
        return null;
    }
}
