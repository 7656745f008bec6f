package dev.idempotent.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A request under construction. Each change returns a new one, so a retry is simply sending it again. */
public record Http(String method, String path, List<String> headers, HttpRequest.BodyPublisher body) {

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Starts a POST with no body. */
    public static Http post(String path) {
        return new Http("POST", path, List.of(), HttpRequest.BodyPublishers.noBody());
    }

    /** Starts a GET. */
    public static Http get(String path) {
        return new Http("GET", path, List.of(), HttpRequest.BodyPublishers.noBody());
    }

    /** Adds a header. */
    public Http header(String name, String value) {
        return new Http(
                method,
                path,
                Stream.concat(headers.stream(), Stream.of(name, value)).toList(),
                body);
    }

    /** Adds the idempotency key. */
    public Http key(String key) {
        return header("Idempotency-Key", key);
    }

    /** Adds basic credentials whose password is "secret". */
    public Http user(String name) {
        return header(
                "Authorization", "Basic " + Base64.getEncoder().encodeToString((name + ":secret").getBytes(UTF_8)));
    }

    /** Sets a JSON body. */
    public Http json(String json) {
        return body("application/json", json);
    }

    /** Sets a form body. */
    public Http form(String fields) {
        return body("application/x-www-form-urlencoded", fields);
    }

    /** Sets a text body. */
    public Http body(String contentType, String text) {
        return body(contentType, HttpRequest.BodyPublishers.ofString(text));
    }

    /** Sets any body. */
    public Http body(String contentType, HttpRequest.BodyPublisher content) {
        return new Http(method, path, headers, content).header("Content-Type", contentType);
    }

    /** Sends the request to a port on this machine. */
    public Reply send(int port) {
        return sendAsync(port).join();
    }

    /** Sends the request without waiting. */
    public CompletableFuture<Reply> sendAsync(int port) {
        return sendAsync(port, HttpResponse.BodyHandlers.ofByteArray()).thenApply(Reply::new);
    }

    /** Sends the request, and reads the response some other way. */
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(int port, HttpResponse.BodyHandler<T> reader) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, body)
                .timeout(Duration.ofMinutes(1));
        return CLIENT.sendAsync(
                (headers.isEmpty() ? request : request.headers(headers.toArray(String[]::new))).build(), reader);
    }

    /** A response, read whole. */
    public record Reply(HttpResponse<byte[]> response) {

        /** Returns the status. */
        public int status() {
            return response.statusCode();
        }

        /** Returns a header's first value, or the empty string. */
        public String header(String name) {
            return response.headers().firstValue(name).orElse("");
        }

        /** Returns the body as text. */
        public String text() {
            return new String(response.body(), UTF_8);
        }

        /** Returns a text member of a JSON body, or the empty string. */
        public String member(String name) {
            Matcher member = Pattern.compile("\"" + name + "\":\"([^\"]*)\"").matcher(text());
            return member.find() ? member.group(1) : "";
        }

        /** Returns the status and, after it, the problem's code or "replayed". */
        public String outcome() {
            String code = header("Content-Type").startsWith("application/problem+json") ? " " + member("code") : "";
            return status() + (header("Idempotent-Replayed").equals("true") ? " replayed" : code);
        }

        @Override
        public String toString() {
            return outcome() + " " + text();
        }
    }
}
