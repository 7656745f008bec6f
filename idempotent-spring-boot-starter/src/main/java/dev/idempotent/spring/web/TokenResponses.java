package dev.idempotent.spring.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.idempotent.Idempotent;
import dev.idempotent.IdempotentTokens;
import dev.idempotent.engine.Policy;
import dev.idempotent.spring.operation.Operation;
import dev.idempotent.spring.operation.Operations;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The token endpoint's answer. It is written here, so that no naming strategy of the application changes it. */
public final class TokenResponses {

    private TokenResponses() {}

    /** Returns the JSON for a token, neither of whose members needs escaping. */
    public static byte[] body(IdempotentTokens.Token token) {
        return ("{\"token\":\"" + token.token() + "\",\"expiresAt\":\"" + token.expiresAt() + "\"}").getBytes(UTF_8);
    }

    /** Returns the stores that the application's TOKEN methods use. */
    public static Set<String> storesInUse(Operations operations) {
        return operations.all().stream()
                .map(Operation::policy)
                .filter(policy -> policy.mode() == Idempotent.Mode.TOKEN)
                .map(Policy::store)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns the store to issue a token in: the one that the client names, if it is in use, or else the first. */
    public static String choose(Set<String> stores, @Nullable String asked) {
        return asked != null && stores.contains(asked)
                ? asked
                : stores.iterator().next();
    }
}
