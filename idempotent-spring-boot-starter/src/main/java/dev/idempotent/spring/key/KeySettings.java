package dev.idempotent.spring.key;

import java.util.List;

/** Where clients put keys, tokens and credentials, and what keeps this application's records apart. */
public record KeySettings(
        String namespace,
        String header,
        String parameter,
        String tokenHeader,
        String tokenParameter,
        String tokenPath,
        List<String> credentialHeaders) {}
