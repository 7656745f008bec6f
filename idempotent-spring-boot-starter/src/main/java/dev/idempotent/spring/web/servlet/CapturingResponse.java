package dev.idempotent.spring.web.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.StreamUtils;

/**
 * Holds a response back so that it can be recorded before it is sent. It does nothing until an annotated handler
 * starts it, and lets a stream through as soon as that is flushed or outgrows the limit.
 */
final class CapturingResponse extends HttpServletResponseWrapper {

    private @Nullable ServletExchange exchange;
    private @Nullable Sink sink;
    private @Nullable PrintWriter writer;
    private @Nullable Writer encoder;

    private byte[] body = {};
    private int length;
    private int sent;
    private int limit;
    private boolean overflowed;
    private boolean discarding;
    private boolean draining;
    private boolean rehearsing;
    private boolean mayFlush = true;
    private @Nullable String errorMessage;
    private boolean redirected;

    CapturingResponse(HttpServletResponse response) {
        super(response);
    }

    void start(ServletExchange exchange, int limit) {
        this.exchange = exchange;
        this.limit = limit;
        this.sink = new Sink();
    }

    @Nullable ServletExchange exchange() {
        return exchange;
    }

    HttpServletResponse target() {
        return (HttpServletResponse) getResponse();
    }

    /** Ignores flushes from now on. A converter flushes when it is done, which would send the response unrecorded. */
    void holdBack() {
        mayFlush = false;
    }

    /** Ignores whatever is written from now on, because the answer is a replay. */
    void discard() {
        discarding = true;
        length = 0;
    }

    /** Stops keeping a copy: what follows is a stream. */
    void passThrough() throws IOException {
        drainWriter();
        overflow();
    }

    /** Returns the body, or null if it is not all here. */
    byte @Nullable [] body() {
        try {
            drainWriter();
        } catch (IOException clientGone) {
            return null;
        }
        return overflowed ? null : Arrays.copyOf(body, length);
    }

    /** Returns what {@code sendError} was given, or null if it was not called. */
    @Nullable String errorMessage() {
        return errorMessage;
    }

    /** Sends what has been held back. */
    void send() throws IOException {
        drainWriter();
        if (sent == 0 && length > 0 && !overflowed && !redirected && errorMessage == null) {
            setContentLength(length);
        }
        sendHeld();
    }

    Map<String, List<String>> headers() {
        Collection<String> names = getHeaderNames();
        Map<String, List<String>> headers = names.isEmpty() ? Map.of() : new LinkedCaseInsensitiveMap<>();
        names.forEach(name -> headers.put(name, List.copyOf(getHeaders(name))));
        return headers;
    }

    /** Lets the action write a response, and then puts everything back as it was. Returns null if it is too large. */
    <T> @Nullable T rehearse(Callable<T> action) throws Exception {
        drainWriter();
        int status = getStatus();
        String type = getContentType();
        Map<String, List<String>> headers = headers();
        int written = length;
        rehearsing = true;
        try {
            return action.call();
        } finally {
            rehearsing = false;
            length = written;
            super.reset();
            setStatus(status);
            headers.forEach((name, values) -> values.forEach(value -> addHeader(name, value)));
            setContentType(type);
        }
    }

    /** Returns whether nothing has left yet. */
    boolean isUntouched() {
        return !overflowed && sent == 0 && !isCommitted();
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return sink == null ? super.getOutputStream() : sink;
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        Sink target = sink;
        if (target == null) {
            return super.getWriter();
        }
        if (writer == null) {
            // As a container does, fix the charset and name it in the content type.
            setCharacterEncoding(getCharacterEncoding());
            encoder = new OutputStreamWriter(StreamUtils.nonClosing(target), getCharacterEncoding());
            writer = new PrintWriter(encoder);
        }
        return writer;
    }

    @Override
    public void flushBuffer() throws IOException {
        if (sink == null) {
            super.flushBuffer();
        } else {
            drainWriter();
            sink.flush();
        }
    }

    @Override
    public void resetBuffer() {
        super.resetBuffer();
        dropBody();
    }

    @Override
    public void reset() {
        super.reset();
        dropBody();
    }

    @Override
    public void sendError(int status) throws IOException {
        if (noteError("")) {
            super.sendError(status);
        }
    }

    @Override
    public void sendError(int status, @Nullable String message) throws IOException {
        if (noteError(Objects.requireNonNullElse(message, ""))) {
            super.sendError(status, message);
        }
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        dropBody();
        redirected = true;
        super.sendRedirect(location);
    }

    /** A session id in a link is a credential, and the link is about to be stored. */
    @Override
    public String encodeURL(String url) {
        return withoutSession(super.encodeURL(url));
    }

    @Override
    public String encodeRedirectURL(String url) {
        return withoutSession(super.encodeRedirectURL(url));
    }

    private String withoutSession(String url) {
        return sink == null || url == null ? url : url.replaceFirst("(?i);jsessionid=[^?#]*", "");
    }

    private boolean noteError(String message) {
        if (!discarding) {
            dropBody();
            errorMessage = message;
        }
        return !discarding;
    }

    private void dropBody() {
        writer = null;
        encoder = null;
        length = 0;
        sent = 0;
    }

    /** Moves the writer's characters into the body, without that counting as a flush. */
    private void drainWriter() throws IOException {
        if (encoder != null) {
            draining = true;
            try {
                encoder.flush();
            } finally {
                draining = false;
            }
        }
    }

    private void overflow() throws IOException {
        if (rehearsing) {
            throw new IOException("The response is too large to store");
        }
        overflowed = true;
        sendHeld();
        body = new byte[0];
        length = 0;
        sent = 0;
    }

    private void sendHeld() throws IOException {
        if (sent < length) {
            int from = sent;
            sent = length;
            super.getOutputStream().write(body, from, length - from);
        }
    }

    private final class Sink extends ServletOutputStream {

        private final byte[] one = new byte[1];

        @Override
        public void write(int b) throws IOException {
            one[0] = (byte) b;
            write(one, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int count) throws IOException {
            if (discarding) {
                return;
            }
            if (!overflowed && count > limit - length) {
                overflow();
            }
            if (overflowed) {
                target().getOutputStream().write(bytes, offset, count);
                return;
            }
            if (length + count > body.length) {
                body = Arrays.copyOf(body, Math.min(limit, Math.max(2 * body.length, length + count)));
            }
            System.arraycopy(bytes, offset, body, length, count);
            length += count;
        }

        @Override
        public void flush() throws IOException {
            // With a declared length the client would have the whole response, unrecorded. A chunked one stays open.
            if (!draining && !discarding && (overflowed || (mayFlush && !containsHeader(HttpHeaders.CONTENT_LENGTH)))) {
                sendHeld();
                target().flushBuffer();
            }
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            throw new IllegalStateException(
                    "An @Idempotent handler cannot write without blocking. Return a StreamingResponseBody.");
        }
    }
}
