package dev.idempotent.spring.operation;

import dev.idempotent.Idempotent;
import dev.idempotent.store.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the operation of a method. It parses each bean's annotations as the bean is made, so mistakes stop start-up. */
public final class Operations implements BeanPostProcessor {

    private final OperationParser parser;
    private final Map<MethodClassKey, Optional<Operation>> cache = new ConcurrentHashMap<>();
    private final Map<String, Operation> bySignature = new ConcurrentSkipListMap<>();
    private final Map<String, Operation> byName = new ConcurrentHashMap<>();
    private final Set<Class<?>> scanned = ConcurrentHashMap.newKeySet();

    /** Creates the registry. */
    public Operations(ConfigurableBeanFactory beans, Environment environment) {
        this.parser = new OperationParser(beans, environment);
    }

    /** Returns the annotation that applies to a method of a class. */
    public static @Nullable Idempotent annotation(Method method, Class<?> type) {
        return AnnotatedElementUtils.findMergedAnnotation(
                AopUtils.getMostSpecificMethod(method, type), Idempotent.class);
    }

    /** Returns the operation, or null if the method is not annotated. */
    public @Nullable Operation find(Method method, Class<?> type) {
        MethodClassKey key = new MethodClassKey(method, type);
        Optional<Operation> operation = cache.get(key);
        if (operation == null) {
            operation = Optional.ofNullable(parse(method, ClassUtils.getUserClass(type)));
            cache.put(key, operation);
        }
        return operation.orElse(null);
    }

    /** Returns the operations found so far, in the order of their signatures. */
    public Collection<Operation> all() {
        return Collections.unmodifiableCollection(bySignature.values());
    }

    /** Parses every annotated method of a class. */
    public void scan(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        if (scanned.add(type) && AnnotationUtils.isCandidateClass(type, Idempotent.class)) {
            ReflectionUtils.doWithMethods(type, method -> parse(method, type), ReflectionUtils.USER_DECLARED_METHODS);
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        scan(bean.getClass());
        return bean;
    }

    private @Nullable Operation parse(Method method, Class<?> type) {
        Idempotent annotation = annotation(method, type);
        if (annotation == null) {
            return null;
        }
        // A repository or a client is a JDK proxy, whose class is final and has a different name on every start.
        Class<?> owner = Proxy.isProxyClass(type) ? declaringInterface(method, type) : type;
        Method declared = Proxy.isProxyClass(type)
                ? ClassUtils.getMethod(owner, method.getName(), method.getParameterTypes())
                : AopUtils.getMostSpecificMethod(method, type);
        Operation parsed = parser.parse(annotation, declared, owner);
        Operation operation = bySignature.computeIfAbsent(parsed.signature(), signature -> parsed);
        Operation namesake =
                operation.name() == null ? operation : byName.computeIfAbsent(operation.name(), name -> operation);
        if (namesake.policy().mode() != operation.policy().mode()
                || !namesake.policy().store().equals(operation.policy().store())) {
            throw new SetupException(
                    operation.signature() + " and " + namesake.signature() + " share the name \"" + operation.name()
                            + "\" but not its mode and store.",
                    "Give them different names, or the same mode and store.");
        }
        return operation;
    }

    private static Class<?> declaringInterface(Method method, Class<?> proxy) {
        return Stream.of(proxy.getInterfaces())
                .filter(type -> ClassUtils.hasMethod(type, method.getName(), method.getParameterTypes()))
                .findFirst()
                .orElseThrow();
    }
}
