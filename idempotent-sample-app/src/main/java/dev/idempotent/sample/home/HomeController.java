package dev.idempotent.sample.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.idempotent.IdempotentForms;
import dev.idempotent.sample.webhook.Signatures;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.MediaType;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseBody;

@Controller
class HomeController {

    private final JdbcClient jdbc;
    private final IdempotentForms forms;
    private final Signatures signatures;

    HomeController(JdbcClient jdbc, IdempotentForms forms, Signatures signatures) {
        this.jdbc = jdbc;
        this.forms = forms;
        this.signatures = signatures;
    }

    @GetMapping("/")
    String home(Model model) {
        model.addAttribute("demos", Demo.ALL);
        return "home";
    }

    /** Prepares a try, and returns the request that the page then sends twenty times. */
    @PostMapping("/demos/{id}")
    @ResponseBody
    Plan prepare(@PathVariable String id, CsrfToken csrf) {
        Demo demo = Demo.named(id);
        String ref = id.equals("job")
                ? LocalDate.now(ZoneOffset.UTC).toString()
                : UUID.randomUUID().toString().substring(0, 8);
        if (!demo.setUp().isEmpty()) {
            jdbc.sql(demo.setUp()).param(ref).update();
        }
        String body = demo.body().replace("REF", ref);
        String now = Long.toString(Instant.now().getEpochSecond());
        Map<String, String> headers = new HashMap<>(Map.of("Content-Type", MediaType.APPLICATION_JSON_VALUE));
        headers.putAll(
                switch (id) {
                    case "token" -> Map.of("Idempotency-Token", forms.token());
                    case "replay" -> Map.of("Idempotency-Key", forms.key());
                    case "webhook" -> Map.of("Timestamp", now, "Signature", signatures.sign(now, body.getBytes(UTF_8)));
                    case "checkout" ->
                        Map.of(
                                "Content-Type",
                                MediaType.APPLICATION_FORM_URLENCODED_VALUE,
                                "Idempotency-Token",
                                forms.token(),
                                csrf.getHeaderName(),
                                csrf.getToken());
                    default -> Map.of();
                });
        return new Plan(demo.path().replace("REF", ref), headers, body, "/demos/" + id + "/" + ref);
    }

    @GetMapping("/demos/{id}/{ref}")
    @ResponseBody
    long effects(@PathVariable String id, @PathVariable String ref) {
        return jdbc.sql("SELECT COUNT(*) FROM " + Demo.named(id).effects())
                .param(ref)
                .query(Long.class)
                .single();
    }

    record Plan(String path, Map<String, String> headers, String body, String effects) {}
}
