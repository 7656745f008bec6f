package dev.idempotent.spring.web.reactive;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotencyException;
import dev.idempotent.IdempotentTokens;
import dev.idempotent.engine.Engine;
import dev.idempotent.spring.key.Origins;
import dev.idempotent.spring.operation.Operations;
import dev.idempotent.spring.template.DefaultTokens;
import dev.idempotent.spring.web.TokenResponses;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.reactive.result.method.RequestMappingInfo;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Issues tokens over HTTP, in applications that spend them. */
record TokenEndpoint(
        DefaultTokens tokens, Origins origins, Operations operations, RequestMappingHandlerMapping mapping, String path)
        implements SmartInitializingSingleton {

    @Override
    public void afterSingletonsInstantiated() {
        if (TokenResponses.areNeeded(operations, mapping.getHandlerMethods().values())) {
            mapping.registerMapping(
                    RequestMappingInfo.paths(path).methods(RequestMethod.POST).build(),
                    this,
                    requireNonNull(ReflectionUtils.findMethod(TokenEndpoint.class, "issue", ServerWebExchange.class)));
        }
    }

    Mono<Void> issue(ServerWebExchange exchange) {
        String store = TokenResponses.store(
                operations, exchange.getRequest().getQueryParams().getFirst("store"));
        ServerHttpResponse response = exchange.getResponse();
        return ReactiveRequestView.of(exchange, false)
                .flatMap(request -> {
                    Mono<IdempotentTokens.Token> token =
                            Mono.fromFuture(() -> tokens.issue(store, origins.of(request), null), true);
                    return tokens.blocks(store)
                            ? token.subscribeOn(reactor.core.scheduler.Schedulers.boundedElastic())
                            : token;
                })
                .onErrorMap(failure -> !(failure instanceof IdempotencyException), Engine::storeUnavailable)
                .flatMap(token -> {
                    TokenResponses.headers(response.getHeaders()::set);
                    return response.writeWith(Mono.just(response.bufferFactory().wrap(TokenResponses.body(token))));
                });
    }
}
