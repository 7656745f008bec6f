package dev.idempotent.sample.webhook;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.databind.json.JsonMapper;

@RestController
class Webhooks {

    private final Signatures signatures;
    private final Settlements settlements;
    private final JsonMapper json;

    Webhooks(Signatures signatures, Settlements settlements, JsonMapper json) {
        this.signatures = signatures;
        this.settlements = settlements;
        this.json = json;
    }

    @PostMapping("/webhooks/payments")
    String receive(
            @RequestHeader("Timestamp") long timestamp,
            @RequestHeader("Signature") String signature,
            @RequestBody byte[] body) {
        if (!signatures.verify(timestamp, body, signature)) {
            throw new ResponseStatusException(HttpStatus.UNAUTHORIZED, "The signature is wrong or stale");
        }
        settlements.settle(json.readValue(body, Settlements.Event.class));
        return "ok";
    }
}
