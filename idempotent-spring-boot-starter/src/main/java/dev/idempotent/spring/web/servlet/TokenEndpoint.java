package dev.idempotent.spring.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotentTokens;
import dev.idempotent.spring.operation.Operations;
import dev.idempotent.spring.web.TokenResponses;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Set;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Issues tokens over HTTP, in applications that spend them. */
final class TokenEndpoint implements SmartInitializingSingleton {

    private final IdempotentTokens tokens;
    private final Operations operations;
    private final ObjectProvider<RequestMappingHandlerMapping> mappings;
    private final String path;
    private Set<String> stores = Set.of();

    TokenEndpoint(
            IdempotentTokens tokens,
            Operations operations,
            ObjectProvider<RequestMappingHandlerMapping> mappings,
            String path) {
        this.tokens = tokens;
        this.operations = operations;
        this.mappings = mappings;
        this.path = path;
    }

    @Override
    public void afterSingletonsInstantiated() {
        mappings.ifAvailable(mapping -> {
            // Under lazy initialisation, the controllers have not been made yet.
            mapping.getHandlerMethods().values().forEach(handler -> operations.scan(handler.getBeanType()));
            stores = TokenResponses.storesInUse(operations);
            if (!stores.isEmpty()) {
                mapping.registerMapping(
                        RequestMappingInfo.paths(path)
                                .methods(RequestMethod.POST)
                                .options(mapping.getBuilderConfiguration())
                                .build(),
                        this,
                        requireNonNull(ReflectionUtils.findMethod(
                                TokenEndpoint.class, "issue", HttpServletRequest.class, HttpServletResponse.class)));
            }
        });
    }

    void issue(HttpServletRequest request, HttpServletResponse response) throws IOException {
        byte[] body = TokenResponses.body(tokens.issue(TokenResponses.choose(stores, request.getParameter("store"))));
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.getOutputStream().write(body);
    }
}
