package dev.idempotent.spring.web.servlet;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.idempotent.Idempotent;
import dev.idempotent.engine.Call;
import dev.idempotent.engine.Hasher;
import dev.idempotent.spring.aop.Exchange;
import dev.idempotent.spring.guard.Body;
import dev.idempotent.spring.key.KeySettings;
import dev.idempotent.spring.key.Request;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.result.StoredResult;
import dev.idempotent.spring.result.ValueResults;
import dev.idempotent.spring.web.Replays;
import dev.idempotent.spring.web.RequestDigest;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** One request to an annotated handler. Its result is whatever has been written when the filter chain comes back. */
final class ServletExchange implements Exchange {

    private static final Logger log = LoggerFactory.getLogger(ServletExchange.class);

    private final Operation operation;
    private final HttpServletRequest request;
    private final CapturingResponse response;
    private final Rehearsal rehearsal;
    private final KeySettings keys;
    private final ValueResults values;
    private final Map<String, List<String>> headersBefore;
    private final CompletableFuture<Answer> answer = new CompletableFuture<>();

    private CompletableFuture<?> recording = completedFuture(null);
    private byte @Nullable [] payload;
    private @Nullable StoredResult replay;
    private @Nullable Outcome outcome;
    private boolean spoilt;
    private boolean viewStored;
    private boolean inHandler;

    ServletExchange(
            Operation operation,
            HttpServletRequest request,
            CapturingResponse response,
            Rehearsal rehearsal,
            KeySettings keys,
            ValueResults values) {
        this.operation = operation;
        this.request = request;
        this.response = response;
        this.rehearsal = rehearsal;
        this.keys = keys;
        this.values = values;
        this.headersBefore = response.headers();
    }

    boolean awaits(Operation called) {
        return !inHandler && called.signature().equals(operation.signature());
    }

    boolean replays() {
        return replay != null;
    }

    /** Notes that the response is not the handler's own, because that could not be written. */
    void spoil() {
        spoilt = true;
    }

    /** Notes that the handler, or the writing of its result, threw. */
    void failed() {
        spoilt |= outcome != null && outcome.failure() == null;
    }

    @Override
    public Request request() {
        return new ServletRequestView(request);
    }

    @Override
    public String operationName() {
        return RequestDigest.operationName(
                request.getMethod(),
                String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)));
    }

    @Override
    public Hasher payload() {
        try {
            if (payload == null) {
                payload = ((DigestingRequest) request).digest(keys).summary();
            }
            return new Hasher().add(payload);
        } catch (IOException | ServletException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The request's body cannot be read", e);
        }
    }

    @Override
    public @Nullable Object during(Body handler) throws Throwable {
        inHandler = true;
        try {
            Object value = handler.proceed();
            if (isStream(value)) {
                response.passThrough();
                answer.complete(Answer.MISSING);
                recording.join();
            }
            return value;
        } finally {
            inHandler = false;
            response.holdBack();
        }
    }

    static boolean isStream(@Nullable Object value) {
        Object body = value instanceof HttpEntity<?> entity ? entity.getBody() : value;
        return body instanceof StreamingResponseBody || body instanceof ResponseBodyEmitter;
    }

    @Override
    public @Nullable Object replay(Call call, StoredResult stored) {
        if (stored instanceof StoredResult.Response || stored instanceof StoredResult.ErrorPage) {
            replay = stored;
            response.discard();
            return Replays.placeholder(operation.method().getReturnType());
        }
        Object value = values.replay(call, stored);
        response.setHeader(Replays.HEADER, "true");
        return value;
    }

    @Override
    public CompletableFuture<Answer> capture(Outcome outcome) {
        this.outcome = outcome;
        return answer;
    }

    @Override
    public @Nullable Answer preview(Outcome outcome) {
        response.holdBack();
        if (operation.policy().mode() != Idempotent.Mode.REPLAY) {
            int status = outcome.value() instanceof ResponseEntity<?> entity
                    ? entity.getStatusCode().value()
                    : response.getStatus();
            return new Answer(Answer.MISSING.bytes(), Replays.declines(status));
        }
        if (outcome.failure() != null) {
            return values.preview(outcome);
        }
        if (rehearsal.isPlainView(outcome.value()) && response.headers().equals(headersBefore)) {
            viewStored = true;
            return values.preview(outcome);
        }
        try {
            return response.isUntouched() && rehearsal.canWrite(outcome.value())
                    ? response.rehearse(() -> {
                        rehearsal.write(outcome.value(), request, response);
                        return written();
                    })
                    : null;
        } catch (Exception e) {
            log.debug("The response cannot be known before the commit, and is recorded after it", e);
            return null;
        }
    }

    @Override
    public void awaitRecording(CompletableFuture<?> recording) {
        this.recording = recording;
        if (answer.isDone() || outcome == null) {
            recording.join();
        }
    }

    /**
     * Records the response, and then sends it.
     *
     * @param escaped whether an exception got past every handler, so that the container will answer
     */
    void finish(boolean escaped) throws IOException {
        if (replay != null) {
            sendReplay(replay);
            return;
        }
        try {
            if (outcome != null) {
                answer.complete(
                        escaped && outcome.failure() != null
                                ? values.preview(outcome)
                                : escaped || spoilt || viewStored ? Answer.MISSING : written());
            }
        } finally {
            answer.complete(Answer.MISSING);
            recording.join();
        }
        if (!escaped) {
            response.send();
        }
    }

    private Answer written() throws IOException {
        int status = response.getStatus();
        byte[] body = operation.policy().mode() == Idempotent.Mode.REPLAY ? response.body() : null;
        if (body == null) {
            return new Answer(Answer.MISSING.bytes(), Replays.declines(status));
        }
        List<StoredResult.Header> headers = Replays.storable(headersBefore, response.headers(), keys);
        String error = response.errorMessage();
        StoredResult result = error != null
                ? new StoredResult.ErrorPage(status, headers, error)
                : new StoredResult.Response(
                        status, Objects.requireNonNullElse(response.getContentType(), ""), headers, body);
        return new Answer(result.toBytes(), Replays.declines(status));
    }

    private void sendReplay(StoredResult stored) throws IOException {
        HttpServletResponse target = response.target();
        target.setHeader(Replays.HEADER, "true");
        if (stored instanceof StoredResult.ErrorPage page) {
            setHeaders(target, page.headers());
            target.sendError(page.status(), page.message().isEmpty() ? null : page.message());
        } else if (stored instanceof StoredResult.Response first) {
            setHeaders(target, first.headers());
            target.setStatus(first.status());
            target.setContentType(first.contentType().isEmpty() ? null : first.contentType());
            target.setContentLength(first.body().length);
            target.getOutputStream().write(first.body());
        }
    }

    private static void setHeaders(HttpServletResponse target, List<StoredResult.Header> headers) {
        String previous = null;
        for (StoredResult.Header header : headers) {
            if (header.name().equals(previous)) {
                target.addHeader(header.name(), header.value());
            } else {
                target.setHeader(header.name(), header.value());
            }
            previous = header.name();
        }
    }
}
