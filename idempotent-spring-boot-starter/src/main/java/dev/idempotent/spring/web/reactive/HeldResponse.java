package dev.idempotent.spring.web.reactive;

import dev.idempotent.spring.web.Buffers;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Holds a response back so that it can be recorded before it is sent. A stream, or a large body, flows through. */
final class HeldResponse extends ServerHttpResponseDecorator {

    private final int limit;
    private volatile byte[] body = {};
    private volatile boolean flowing;
    private volatile boolean discarding;

    HeldResponse(ServerHttpResponse response, int limit) {
        super(response);
        this.limit = limit;
    }

    void discard() {
        discarding = true;
    }

    boolean isFlowing() {
        return flowing;
    }

    /** Returns the body, or null if it has flowed through. */
    byte @Nullable [] body() {
        return flowing ? null : body;
    }

    @Override
    public Mono<Void> writeWith(Publisher<? extends DataBuffer> content) {
        if (content instanceof Mono<? extends DataBuffer> single) {
            return single.flatMap(buffer -> buffer.readableByteCount() > limit && !discarding
                    ? flow(Mono.just(buffer))
                    : hold(Buffers.take(buffer)));
        }
        AtomicLong size = new AtomicLong();
        return Flux.from(content)
                .bufferUntil(buffer -> size.addAndGet(buffer.readableByteCount()) > limit)
                .switchOnFirst((first, all) -> size.get() > limit && !discarding
                        ? flow(all.concatMapIterable(buffers -> buffers, 1))
                        : all.flatMap(
                                buffers -> hold(Buffers.take(bufferFactory().join(buffers)))))
                // A method reference would name a class that Spring 6 does not have.
                .doOnDiscard(DataBuffer.class, buffer -> DataBufferUtils.release(buffer))
                .then();
    }

    @Override
    public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> content) {
        // Only the stream's first signal tells whether the handler runs, or the answer is a replay or a refusal.
        return Flux.<Publisher<? extends DataBuffer>>from(content)
                .switchOnFirst((first, all) -> {
                    flowing = first.hasValue();
                    return flowing ? super.writeAndFlushWith(all) : all.then();
                })
                .then();
    }

    @Override
    public Mono<Void> setComplete() {
        return Mono.empty();
    }

    /** Sends what has been held back. */
    Mono<Void> send() {
        return flowing ? Mono.empty() : send(body);
    }

    /** Sends a body in place of whatever was written. */
    Mono<Void> send(byte[] bytes) {
        if (bytes.length == 0) {
            return super.setComplete();
        }
        getHeaders().setContentLength(bytes.length);
        return super.writeWith(Mono.just(bufferFactory().wrap(bytes)));
    }

    private Mono<Void> hold(byte[] bytes) {
        body = bytes;
        return Mono.empty();
    }

    private Mono<Void> flow(Publisher<? extends DataBuffer> content) {
        flowing = true;
        return super.writeWith(content);
    }
}
