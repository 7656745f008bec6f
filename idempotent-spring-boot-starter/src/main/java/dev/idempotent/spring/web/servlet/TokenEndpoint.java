package dev.idempotent.spring.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.idempotent.IdempotentTokens;
import dev.idempotent.spring.web.TokenResponses;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Issues tokens over HTTP, in applications that spend them. */
record TokenEndpoint(
        IdempotentTokens tokens,
        TokenResponses responses,
        ObjectProvider<RequestMappingHandlerMapping> mappings,
        String path)
        implements SmartInitializingSingleton {

    @Override
    public void afterSingletonsInstantiated() {
        RequestMappingHandlerMapping mapping = mappings.getIfAvailable();
        if (mapping == null) {
            return;
        }
        responses.findStores(mapping.getHandlerMethods().values());
        if (responses.areNeeded()) {
            mapping.registerMapping(
                    RequestMappingInfo.paths(path)
                            .methods(RequestMethod.POST)
                            .options(mapping.getBuilderConfiguration())
                            .build(),
                    this,
                    requireNonNull(ReflectionUtils.findMethod(
                            TokenEndpoint.class, "issue", HttpServletRequest.class, HttpServletResponse.class)));
        }
    }

    void issue(HttpServletRequest request, HttpServletResponse response) throws IOException {
        byte[] body = TokenResponses.body(tokens.issue(responses.store(request.getParameter("store"))));
        TokenResponses.headers(response::setHeader);
        response.getOutputStream().write(body);
    }
}
