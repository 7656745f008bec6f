package dev.idempotent.spring.web;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Refusal;
import dev.idempotent.spring.key.KeySettings;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.MessageSource;
import org.springframework.context.support.ResourceBundleMessageSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Words refusals as RFC 9457 problems, in the client's language. */
public final class Problems {

    private static final JsonMapper JSON = JsonMapper.shared();

    private final ResourceBundleMessageSource texts = new ResourceBundleMessageSource();
    private final MessageSource application;
    private final KeySettings keys;

    /** Takes the application's messages, where {@code idempotent.<code>} replaces a standard text. */
    public Problems(MessageSource application, KeySettings keys) {
        this.application = application;
        this.keys = keys;

        texts.setBasename("dev/idempotent/spring/web/problems");
        texts.setBundleClassLoader(Problems.class.getClassLoader());
        texts.setDefaultEncoding("UTF-8");
        texts.setFallbackToSystemLocale(false);
        // Reading the texts blocks, which an event loop must not.
        Stream.of(Locale.ROOT, Locale.CHINESE).forEach(locale -> texts.getMessage("duplicate", null, locale));
    }

    /** Returns the refusal behind an exception, which an application's own layers may have wrapped. */
    public static @Nullable IdempotencyException refusalIn(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(16)
                .filter(IdempotencyException.class::isInstance)
                .map(IdempotencyException.class::cast)
                .findFirst()
                .orElse(null);
    }

    /** Sets a refusal's headers, with {@code Retry-After} if trying again soon can help. */
    public static void headers(IdempotencyException refusal, BiConsumer<String, String> set) {
        set.accept(HttpHeaders.CACHE_CONTROL, "no-store");
        if (EnumSet.of(Refusal.IN_PROGRESS, Refusal.STORE_UNAVAILABLE, Refusal.TOO_MANY_TOKENS)
                .contains(refusal.refusal())) {
            set.accept(HttpHeaders.RETRY_AFTER, "1");
        }
    }

    /** Returns whether a client is a browser. Those ask for HTML first, as HttpURLConnection also does by default. */
    public static boolean wantsPage(@Nullable String accept) {
        return accept != null
                && accept.startsWith(MediaType.TEXT_HTML_VALUE)
                && !accept.contains("image/gif, image/jpeg");
    }

    /** Returns what an error page is told of a refusal. */
    public static Map<String, String> model(IdempotencyException refusal, String detail) {
        return Map.of("message", detail, "code", refusal.code());
    }

    /** Returns the text that tells the client what to do. */
    public String detail(IdempotencyException refusal, Locale locale) {
        String custom = refusal.customMessage();
        // An operation's message is about duplicates, and would mislead during an outage.
        if (custom != null && refusal.refusal() != Refusal.STORE_UNAVAILABLE) {
            return requireNonNull(application.getMessage(custom, null, custom, locale));
        }
        String own = application.getMessage("idempotent." + refusal.code(), null, null, locale);
        return own != null
                ? own
                : texts.getMessage(
                        refusal.code(),
                        new Object[] {keys.header(), keys.tokenHeader(), keys.tokenPath()},
                        locale.getLanguage().equals("zh") ? Locale.CHINESE : Locale.ROOT);
    }

    /** Returns the problem as JSON. */
    public byte[] body(IdempotencyException refusal, Locale locale) {
        int status = refusal.refusal().status();
        ObjectNode problem = JSON.createObjectNode()
                .put("title", HttpStatus.valueOf(status).getReasonPhrase())
                .put("status", status)
                .put("code", refusal.code())
                .put("detail", detail(refusal, locale));
        if (refusal.recordId() != null) {
            problem.put("recordId", refusal.recordId());
        }
        return JSON.writeValueAsBytes(problem);
    }
}
