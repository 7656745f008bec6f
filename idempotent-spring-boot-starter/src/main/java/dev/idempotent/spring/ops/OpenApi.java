package dev.idempotent.spring.ops;

import static dev.idempotent.Refusal.DUPLICATE;
import static dev.idempotent.Refusal.IN_PROGRESS;
import static dev.idempotent.Refusal.KEY_INVALID;
import static dev.idempotent.Refusal.KEY_MISSING;
import static dev.idempotent.Refusal.OUTCOME_UNKNOWN;
import static dev.idempotent.Refusal.PAYLOAD_MISMATCH;
import static dev.idempotent.Refusal.RESULT_UNAVAILABLE;
import static dev.idempotent.Refusal.STORE_UNAVAILABLE;
import static dev.idempotent.Refusal.TOKEN_INVALID;
import static dev.idempotent.Refusal.TOKEN_MISSING;

import dev.idempotent.Idempotent;
import dev.idempotent.Refusal;
import dev.idempotent.spring.key.KeySettings;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.operation.Operations;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.web.method.HandlerMethod;

/** Adds an annotated handler's header and refusals to the OpenAPI document. */
record OpenApi(Operations operations, KeySettings keys) implements GlobalOperationCustomizer {

    @Override
    public io.swagger.v3.oas.models.Operation customize(
            io.swagger.v3.oas.models.Operation documented, HandlerMethod handler) {
        Operation operation = operations.find(handler.getMethod(), handler.getBeanType());
        if (operation == null) {
            return documented;
        }
        Idempotent.Mode mode = operation.policy().mode();
        String header = mode == Idempotent.Mode.TOKEN ? keys.tokenHeader() : keys.header();
        boolean declared = documented.getParameters() != null
                && documented.getParameters().stream()
                        .anyMatch(parameter -> header.equalsIgnoreCase(parameter.getName()));
        if (operation.key() == null && mode != Idempotent.Mode.DEBOUNCE && !declared) {
            documented.addParametersItem(new HeaderParameter()
                    .name(header)
                    .required(operation.policy().required())
                    .description(
                            mode == Idempotent.Mode.TOKEN
                                    ? "A token from POST " + keys.tokenPath() + ", good for one request."
                                    : "Unique to this operation, and the same on each retry of it.")
                    .schema(new StringSchema().minLength(1).maxLength(255)));
        }
        refusals(mode)
                .collect(Collectors.groupingBy(
                        Refusal::status, TreeMap::new, Collectors.mapping(Refusal::code, Collectors.toList())))
                .forEach((status, codes) -> addProblem(
                        documented
                                .getResponses()
                                .computeIfAbsent(
                                        status.toString(),
                                        unused ->
                                                new ApiResponse().description("Not run: " + String.join(", ", codes))),
                        codes));
        return documented;
    }

    private static Stream<Refusal> refusals(Idempotent.Mode mode) {
        return switch (mode) {
            case REPLAY ->
                Stream.of(
                        KEY_MISSING,
                        KEY_INVALID,
                        IN_PROGRESS,
                        OUTCOME_UNKNOWN,
                        RESULT_UNAVAILABLE,
                        PAYLOAD_MISMATCH,
                        STORE_UNAVAILABLE);
            case TOKEN -> Stream.of(TOKEN_MISSING, DUPLICATE, TOKEN_INVALID, STORE_UNAVAILABLE);
            case DEBOUNCE -> Stream.of(KEY_MISSING, DUPLICATE, STORE_UNAVAILABLE);
            case LOCK -> Stream.of(KEY_MISSING, IN_PROGRESS, STORE_UNAVAILABLE);
        };
    }

    private static void addProblem(ApiResponse response, List<String> codes) {
        Schema<?> problem = new ObjectSchema()
                .addProperty("status", new IntegerSchema())
                .addProperty("code", new StringSchema()._enum(codes))
                .addProperty("detail", new StringSchema())
                .addProperty("recordId", new StringSchema());
        response.content(Objects.requireNonNullElseGet(response.getContent(), Content::new))
                .getContent()
                .putIfAbsent("application/problem+json", new MediaType().schema(problem));
    }
}
