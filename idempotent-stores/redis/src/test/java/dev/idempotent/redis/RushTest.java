package dev.idempotent.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RushTest {

    private final Rush rush = new Rush(0);
    private long now;

    @Test
    void threadsYieldOnlyWhileCallsComeFastAndAreAnsweredSoon() {
        assertThat(rush.isOn()).as("at rest").isFalse();
        assertThat(yieldsAfter(100, 10)).as("20,000 a second").isFalse();
        assertThat(yieldsAfter(500, 10)).as("100,000 a second").isTrue();
        assertThat(yieldsAfter(50, Lane.BATCH_SIZE)).as("behind a backlog").isFalse();
        assertThat(yieldsAfter(0, 0)).as("at rest again").isFalse();
    }

    @Test
    void callerStopsLingeringForAnAnswerThatDoesNotCome() {
        assertThat(yieldsAfter(500, 10)).isTrue();
        assertThat(CompletableFuture.runAsync(() -> rush.lingerFor(new CompletableFuture<>())))
                .succeedsWithin(20_000, MILLISECONDS);
    }

    private boolean yieldsAfter(int batches, int size) {
        for (int i = 0; i < batches; i++) {
            rush.countBatch(size);
        }
        now += MILLISECONDS.toNanos(50);
        rush.measure(now);
        return rush.isOn();
    }
}
