package dev.idempotent.http.shop;

import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;

public record Payment(String ref, @Positive BigDecimal amount, Object extra) {}
