package dev.idempotent.spring.web.reactive;

import java.util.List;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Writes a handler's result with the application's own result handlers. */
record ResultWriter(List<HandlerResultHandler> handlers) {

    Mono<Void> write(ServerWebExchange exchange, HandlerResult result) {
        for (HandlerResultHandler handler : handlers) {
            if (handler.supports(result)) {
                return Mono.defer(() -> handler.handleResult(exchange, result));
            }
        }
        return Mono.error(new IllegalStateException("Nothing can write a " + result.getReturnType()));
    }
}
