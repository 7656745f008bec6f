package dev.idempotent.sample.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** The gateway's scheme: an HMAC of the timestamp and the body. Each delivery has a new timestamp. */
@Component
public class Signatures {

    private static final long TOLERANCE_SECONDS = 300;

    private final SecretKeySpec secret;

    Signatures(@Value("${shop.webhook-secret}") String secret) {
        this.secret = new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256");
    }

    /** Signs a delivery, as the gateway would. */
    public String sign(String timestamp, byte[] body) {
        try {
            Mac mac = Mac.getInstance(secret.getAlgorithm());
            mac.init(secret);
            mac.update((timestamp + ".").getBytes(UTF_8));
            return HexFormat.of().formatHex(mac.doFinal(body));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    boolean verify(long timestamp, byte[] body, String signature) {
        return Math.abs(Instant.now().getEpochSecond() - timestamp) <= TOLERANCE_SECONDS
                && MessageDigest.isEqual(
                        sign(Long.toString(timestamp), body).getBytes(UTF_8), signature.getBytes(UTF_8));
    }
}
