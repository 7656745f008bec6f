package dev.idempotent.benchmarks.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.idempotent.servers.LocalProcess;
import java.lang.reflect.Method;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** A compiled SpEL key, a SHA-256 fingerprint, a JSON result, one script to claim and one to complete. */
final class FloorInterceptor implements MethodInterceptor {

    private static final RedisScript<String> CLAIM = RedisScript.of(text("floor-claim.lua"), String.class);
    private static final RedisScript<Long> COMPLETE = RedisScript.of(text("floor-complete.lua"), Long.class);
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final int FINGERPRINT_LENGTH = 44;

    private final Supplier<StringRedisTemplate> redis;
    private final JsonMapper json = JsonMapper.shared();
    private final Map<Method, Parsed> methods = new ConcurrentHashMap<>();
    private final StandardEvaluationContext context = new StandardEvaluationContext();
    private final AtomicLong attempts = new AtomicLong(new SecureRandom().nextLong());

    FloorInterceptor(Supplier<StringRedisTemplate> redis) {
        this.redis = SingletonSupplier.of(redis);
    }

    /** A script that is given as a resource is checked for changes on every call, and one given as text is not. */
    static String text(String resource) {
        return LocalProcess.unchecked(() -> new ClassPathResource(resource).getContentAsString(UTF_8));
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Parsed parsed = methods.computeIfAbsent(invocation.getMethod(), this::parse);
        List<String> key = List.of(parsed.prefix + parsed.key.getValue(context, invocation.getArguments()));
        String fingerprint = Base64.getEncoder()
                .encodeToString(
                        MessageDigest.getInstance("SHA-256").digest(json.writeValueAsBytes(invocation.getArguments())));
        String claim = fingerprint + "R" + attempts.incrementAndGet();
        String existing = redis.get().execute(CLAIM, key, claim, "30000");
        if (existing != null) {
            if (!existing.startsWith(fingerprint) || existing.charAt(FINGERPRINT_LENGTH) != 'D') {
                throw new IllegalStateException("Another payload, or in progress");
            }
            return parsed.reader.readValue(existing.substring(FINGERPRINT_LENGTH + 1));
        }
        Object result = invocation.proceed();
        redis.get().execute(COMPLETE, key, claim, fingerprint + "D" + json.writeValueAsString(result), "86400000");
        return result;
    }

    private Parsed parse(Method method) {
        SpelExpression key = PARSER.parseRaw(method.getAnnotation(Floor.class).key());
        key.getValue(context, new Object[] {"warm"});
        key.compileExpression();
        return new Parsed("floor:" + method.getName() + ":", key, json.readerFor(method.getReturnType()));
    }

    private record Parsed(String prefix, Expression key, ObjectReader reader) {}
}
