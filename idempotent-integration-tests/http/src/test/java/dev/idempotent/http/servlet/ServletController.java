package dev.idempotent.http.servlet;

import dev.idempotent.Idempotent;
import dev.idempotent.IdempotentContext;
import dev.idempotent.http.Effects;
import dev.idempotent.http.shop.Payment;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.validation.Valid;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.util.Assert;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Mono;

/** Handlers that use the servlet API, or views. */
@Controller
public class ServletController {

    @Idempotent
    @PostMapping("/redirect/{ref}")
    public String redirect(@PathVariable String ref) {
        Effects.run(ref);
        return "redirect:/orders/" + UUID.randomUUID();
    }

    @Idempotent
    @PostMapping("/view/{ref}")
    public String view(@PathVariable String ref, Model model) {
        model.addAttribute("text", "谢谢 " + Effects.run(ref) + UUID.randomUUID());
        return "receipt";
    }

    @Idempotent
    @PostMapping("/writer/{ref}")
    public void writer(@PathVariable String ref, HttpServletResponse response) throws IOException {
        response.setStatus(202);
        response.setContentType("text/plain");
        response.getWriter().print("café " + Effects.run(ref));
        response.getWriter().flush();
        response.getWriter().print(UUID.randomUUID());
    }

    @Idempotent
    @PostMapping("/output/{ref}")
    public void output(@PathVariable String ref, OutputStream out) throws IOException {
        out.write(new byte[] {0, -1, (byte) Effects.run(ref)});
        out.close();
    }

    @Idempotent
    @PostMapping("/send-error/{ref}")
    public void sendError(@PathVariable String ref, HttpServletResponse response) throws IOException {
        Effects.run(ref);
        response.sendError(410, "gone");
    }

    @Idempotent(mode = Idempotent.Mode.TOKEN)
    @PostMapping("/form")
    @ResponseBody
    public String form(@Valid Payment payment, BindingResult errors) {
        return errors.hasErrors() ? "correct it" : "saved " + Effects.run(payment.ref());
    }

    @Idempotent
    @PostMapping("/raw/{ref}")
    @ResponseBody
    public String raw(@PathVariable String ref, HttpServletRequest request) throws IOException {
        return Effects.run(ref) + " " + request.getReader().readLine();
    }

    @Idempotent
    @PostMapping("/upload/{ref}")
    @ResponseBody
    public String upload(@PathVariable String ref, @RequestParam MultipartFile file) {
        return Effects.run(ref) + " " + file.getSize();
    }

    @Idempotent(fingerprint = "#httpRequest.getHeader('Content-Digest')")
    @PostMapping("/upload-stream/{ref}")
    @ResponseBody
    public String uploadStream(@PathVariable String ref, InputStream in) throws IOException {
        return Effects.run(ref) + " " + in.transferTo(OutputStream.nullOutputStream());
    }

    @Idempotent
    @PostMapping("/endless/{ref}")
    public ResponseEntity<StreamingResponseBody> endless(@PathVariable String ref) {
        Effects.run(ref);
        return ResponseEntity.ok(out -> {
            while (true) {
                out.write(new byte[65_536]);
            }
        });
    }

    @Idempotent
    @PostMapping("/trickle/{ref}")
    public void trickle(@PathVariable String ref, HttpServletResponse response) throws IOException {
        response.getWriter().println("started");
        response.flushBuffer();
        Effects.run(ref);
        response.getWriter().println("ended");
    }

    @Idempotent
    @PostMapping("/download/{ref}")
    public void download(@PathVariable String ref, OutputStream out) throws IOException {
        Effects.run(ref);
        for (int i = 0; i < 8000; i++) {
            out.write(new byte[65_536]);
        }
    }

    @PostMapping("/session")
    @ResponseBody
    public String session(HttpSession session) {
        return session.getId();
    }

    @Idempotent
    @PostMapping("/callable/{ref}")
    @ResponseBody
    public Callable<String> callable(@PathVariable String ref) {
        return () -> work(ref) + IdempotentContext.current().downstreamKey();
    }

    @Idempotent
    @PostMapping("/task/{ref}")
    @ResponseBody
    public WebAsyncTask<String> task(@PathVariable String ref, @RequestParam(defaultValue = "60000") long timeout) {
        return new WebAsyncTask<>(timeout, () -> work(ref));
    }

    @Idempotent
    @PostMapping("/deferred/{ref}")
    @ResponseBody
    public DeferredResult<String> deferred(
            @PathVariable String ref, @RequestParam(defaultValue = "60000") long timeout) {
        DeferredResult<String> result = new DeferredResult<>(timeout);
        var unused = future(ref)
                .handle((value, failure) ->
                        failure == null ? result.setResult(value) : result.setErrorResult(failure.getCause()));
        return result;
    }

    @Idempotent
    @PostMapping("/future/{ref}")
    @ResponseBody
    public CompletableFuture<String> future(@PathVariable String ref) {
        return CompletableFuture.supplyAsync(() -> work(ref), task -> new Thread(task).start());
    }

    @Idempotent
    @PostMapping("/mono/{ref}")
    @ResponseBody
    public Mono<String> mono(@PathVariable String ref) {
        return Mono.fromFuture(() -> future(ref));
    }

    private static String work(String ref) {
        String result = Effects.run(ref) + " " + UUID.randomUUID();
        Assert.state(!ref.startsWith("fail"), "failed");
        return result;
    }
}
