package dev.idempotent.spring.key;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.idempotent.engine.Hasher;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Digests JSON so that spacing, member order, escapes and the spelling of numbers do not count. */
public final class JsonDigest {

    private static final JsonFactory JSON = new JsonFactory();
    private static final int MEMBER_SIZE = 48;

    private JsonDigest() {}

    /** Returns a hasher that holds the document, or null if it is not JSON. */
    public static @Nullable Hasher of(byte[] bytes, int length, @Nullable Charset charset) {
        try (JsonParser parser = charset == null || charset.equals(UTF_8)
                ? JSON.createParser(ObjectReadContext.empty(), bytes, 0, length)
                : JSON.createParser(ObjectReadContext.empty(), new String(bytes, 0, length, charset))) {
            Hasher out = new Hasher();
            while (parser.nextToken() != null) {
                add(parser, out);
            }
            return out;
        } catch (JacksonException | ArithmeticException | NumberFormatException notJson) {
            return null;
        }
    }

    private static Hasher add(JsonParser parser, Hasher out) {
        return switch (parser.currentToken()) {
            case START_OBJECT -> addObject(parser, out);
            case START_ARRAY -> {
                out.tag('[');
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    add(parser, out);
                }
                yield out.tag(']');
            }
            case VALUE_STRING -> out.tag('s').add(parser.getString());
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> out.tag('n').add(number(parser));
            default -> out.tag('l').add(parser.getString());
        };
    }

    private static String number(JsonParser parser) {
        return parser.getNumberType() == JsonParser.NumberType.INT
                ? Integer.toString(parser.getIntValue())
                : DataDigest.decimal(parser.getDecimalValue());
    }

    private static Hasher addObject(JsonParser parser, Hasher out) {
        List<Member> members = new ArrayList<>();
        for (String name; (name = parser.nextName()) != null; ) {
            parser.nextToken();
            members.add(new Member(name, add(parser, new Hasher(MEMBER_SIZE))));
        }
        // The sort is stable: the order of members with one name decides which of them a reader takes.
        members.sort(Comparator.comparing(Member::name));
        out.tag('{').add(members.size());
        members.forEach(member -> out.add(member.name).add(member.value));
        return out;
    }

    private record Member(String name, Hasher value) {}
}
