package dev.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HasherTest {

    @Test
    void boundariesNullsAndLoneSurrogatesAllCount() {
        assertThat(List.of(
                        new Hasher().add("ab").add("c").toId(),
                        new Hasher().add("a").add("bc").toId(),
                        new Hasher().add("").toId(),
                        new Hasher().add((String) null).toId(),
                        new Hasher().add("?").toId(),
                        new Hasher().add("\ud800").toId(),
                        new Hasher().add("\ud801").toId()))
                .doesNotHaveDuplicates();
    }

    @Test
    void streamHashesTheSameHoweverItIsCutUp() {
        Random random = new Random(7);
        for (int round = 0; round < 300; round++) {
            byte[] bytes = new byte[random.nextInt(round % 2 == 0 ? 600 : 40_000)];
            random.nextBytes(bytes);
            Hasher pieces = new Hasher();
            for (int at = 0, count; at < bytes.length; at += count) {
                count = 1 + random.nextInt(bytes.length - at);
                pieces.append(bytes, at, count);
            }
            assertThat(new Hasher().add(pieces).toId())
                    .isEqualTo(new Hasher()
                            .add(new Hasher().append(bytes, 0, bytes.length))
                            .toId());
        }
    }
}
