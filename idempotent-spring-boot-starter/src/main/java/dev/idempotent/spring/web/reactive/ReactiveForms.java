package dev.idempotent.spring.web.reactive;

import dev.idempotent.IdempotentForms;
import dev.idempotent.IdempotentTokens.Token;
import dev.idempotent.spring.key.Origin;
import dev.idempotent.spring.key.Origins;
import dev.idempotent.spring.web.TokenResponses;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Issues a form's token to its caller or, if nobody is known, to the browser's session. A template cannot wait, so it
 * gets the token at once, and the page is held back until the store has it. It takes views ahead of WebFlux's own
 * handler, to know which request a template is rendered for.
 */
final class ReactiveForms implements IdempotentForms, HandlerResultHandler, Ordered {

    @SuppressWarnings("ThreadLocalUsage") // There is one instance.
    private final ThreadLocal<@Nullable Page> rendering = new ThreadLocal<>();

    private final ReactiveTokens tokens;
    private final TokenResponses use;
    private final Origins origins;
    private final Supplier<? extends HandlerResultHandler> views;

    ReactiveForms(
            ReactiveTokens tokens,
            TokenResponses use,
            Origins origins,
            Supplier<? extends HandlerResultHandler> views) {
        this.tokens = tokens;
        this.use = use;
        this.origins = origins;
        this.views = views;
    }

    @Override
    public String token() {
        Page page = rendering.get();
        if (page == null) {
            throw new IllegalStateException("On WebFlux, only a controller's Thymeleaf view that is not sent in chunks"
                    + " can ask for a token, and only if some method has mode = TOKEN.");
        }
        return page.token();
    }

    @Override
    public boolean supports(HandlerResult result) {
        return use.areNeeded() && views.get().supports(result);
    }

    @Override
    public Mono<Void> handleResult(ServerWebExchange exchange, HandlerResult result) {
        ServerHttpResponse response = exchange.getResponse();
        return ReactiveRequestView.of(exchange, false)
                .map(origins::of)
                .flatMap(origin -> origin.caller() != null
                        ? Mono.just(new Page(response, origin, null))
                        : exchange.getSession().map(session -> new Page(response, origin, session)))
                .flatMap(page -> views.get()
                        .handleResult(exchange.mutate().response(page).build(), result));
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    /** A response whose template runs as its body is subscribed to. */
    private final class Page extends ServerHttpResponseDecorator {

        private final Origin origin;
        private final @Nullable WebSession session;

        Page(ServerHttpResponse response, Origin origin, @Nullable WebSession session) {
            super(response);
            this.origin = origin;
            this.session = session;
        }

        String token() {
            Token token = tokens.draw(origin);
            if (session != null) {
                session.start();
            }
            beforeCommit(() -> tokens.save("", token, origin, session == null ? null : session.getId())
                    .then());
            return token.token();
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
            Publisher<DataBuffer> rendered = subscriber -> {
                rendering.set(this);
                try {
                    body.subscribe(subscriber);
                } finally {
                    rendering.remove();
                }
            };
            return super.writeWith(body instanceof Mono<?> ? Mono.fromDirect(rendered) : Flux.from(rendered));
        }
    }
}
