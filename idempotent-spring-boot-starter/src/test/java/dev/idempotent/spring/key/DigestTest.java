package dev.idempotent.spring.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.idempotent.store.RecordId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Seeded properties of the two canonical digests. */
class DigestTest {

    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    @Test
    void documentsDigestAlikeExactlyWhenTheyMeanTheSame() {
        Random random = new Random(11);
        Map<RecordId, Object> seen = new HashMap<>();
        Map<RecordId, Object> seenAsData = new HashMap<>();
        for (int round = 0; round < 5000; round++) {
            Object value = value(random, 3);
            RecordId digest = digest(spell(value, random));
            assertThat(digest(spell(value, random))).isEqualTo(digest);
            assertThat(seen.computeIfAbsent(digest, unused -> value)).isEqualTo(value);
            assertThat(seenAsData.computeIfAbsent(DataDigest.of(value).toId(), unused -> value))
                    .isEqualTo(value);
        }
        assertThat(seenAsData).hasSameSizeAs(seen).hasSizeGreaterThan(1000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{", "[1,", "{\"a\":}", "nope", "1e99999999999"})
    void malformedJsonHasNoCanonicalForm(String text) {
        assertThat(JsonDigest.of(text.getBytes(UTF_8), text.length(), null)).isNull();
    }

    @Test
    void hostileJsonCostsNoMoreThanItsLength() {
        assertThat(digest("1e999999999")).isEqualTo(digest("10e999999998"));
        assertThat(JsonDigest.of("[".repeat(100_000).getBytes(UTF_8), 100_000, null))
                .isNull();
        assertThat(digest("{\"a\":1,\"a\":2}")).isNotEqualTo(digest("{\"a\":2,\"a\":1}"));
    }

    @Test
    void setsHaveNoOrderAndCyclesEnd() {
        assertThat(DataDigest.of(new LinkedHashSet<>(List.of(1, 2))).toId())
                .isEqualTo(DataDigest.of(new LinkedHashSet<>(List.of(2, 1))).toId());
        Supplier<RecordId> cycle = () -> {
            List<Object> list = new ArrayList<>();
            list.add(new Object[] {list});
            return DataDigest.of(list).toId();
        };
        assertThat(cycle.get()).isEqualTo(cycle.get());
    }

    private static RecordId digest(String json) {
        byte[] bytes = json.getBytes(UTF_8);
        return JsonDigest.of(bytes, bytes.length, null).toId();
    }

    private static Object value(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 3 : 6)) {
            case 0 -> random.nextInt(3);
            case 1 -> List.of("", "1", "true", "é", "a".repeat(300)).get(random.nextInt(5));
            case 2 -> random.nextBoolean();
            case 3 ->
                Stream.generate(() -> value(random, depth - 1))
                        .limit(random.nextInt(4))
                        .toList();
            default ->
                random.ints(random.nextInt(4), 0, 5)
                        .distinct()
                        .boxed()
                        .collect(Collectors.toMap(n -> "k" + n, n -> value(random, depth - 1)));
        };
    }

    private static String spell(Object value, Random random) {
        String comma = random.nextBoolean() ? "," : " ,\r\n\t";
        if (value instanceof Map<?, ?> map) {
            List<String> members = new ArrayList<>();
            map.forEach((name, member) -> members.add(spell(name, random) + ":" + spell(member, random)));
            Collections.shuffle(members, random);
            return "{" + String.join(comma, members) + "}";
        }
        if (value instanceof List<?> list) {
            return list.stream().map(element -> spell(element, random)).collect(Collectors.joining(comma, "[", "]"));
        }
        if (value instanceof String text && random.nextBoolean()) {
            return text.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining("", "\"", "\""));
        }
        return JSON.writeValueAsString(value)
                + (value instanceof Integer ? List.of("", ".0", "e0", ".00E+0").get(random.nextInt(4)) : "");
    }
}
