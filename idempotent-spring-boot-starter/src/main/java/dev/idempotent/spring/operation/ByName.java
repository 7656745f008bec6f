package dev.idempotent.spring.operation;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Tests types and calls methods by their names, for libraries that may not be there. */
final class ByName {

    private static final ClassValue<ByName> TYPES = new ClassValue<>() {
        @Override
        protected ByName computeValue(Class<?> type) {
            return new ByName(type);
        }
    };

    private final Set<String> supertypes = new HashSet<>();
    private final Map<String, Method> methods = new ConcurrentHashMap<>();

    private ByName(Class<?> type) {
        supertypes.add(type.getName());
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .forEach(parent -> supertypes.addAll(TYPES.get(parent).supertypes));
    }

    static boolean isOneOf(Class<?> type, Set<String> names) {
        return !Collections.disjoint(TYPES.get(type).supertypes, names);
    }

    static boolean is(@Nullable Object value, String type) {
        return value != null && TYPES.get(value.getClass()).supertypes.contains(type);
    }

    /** Calls the public method that has this name and takes this many values. */
    static @Nullable Object call(@Nullable Object target, String name, Object... values) {
        Class<?> type = requireNonNull(target).getClass();
        Method method = TYPES.get(type).methods.computeIfAbsent(name + values.length, unused -> {
            Method found = Stream.of(type.getMethods())
                    .filter(any -> any.getName().equals(name) && any.getParameterCount() == values.length)
                    .findFirst()
                    .orElseThrow();
            ReflectionUtils.makeAccessible(found);
            return found;
        });
        return ReflectionUtils.invokeMethod(method, target, values);
    }
}
