package dev.idempotent.http.shop;

import dev.idempotent.Idempotent;
import dev.idempotent.Idempotent.Mode;
import dev.idempotent.http.Effects;
import jakarta.validation.Valid;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;

/** A server-rendered form, on either web stack. */
@Controller
public class FormController {

    @GetMapping("/order-form")
    public String show() {
        return "order-form";
    }

    @Idempotent(mode = Mode.TOKEN)
    @PostMapping("/order-form")
    public String submit(@Valid Payment payment, BindingResult errors, Model model) {
        if (errors.hasErrors()) {
            return "order-form";
        }
        model.addAttribute("text", Effects.run(payment.ref()));
        return "receipt";
    }
}
