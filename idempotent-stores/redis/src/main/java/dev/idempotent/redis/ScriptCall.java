package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.DefaultRedisScript;

/** One run of the script, for commands whose keys can share one. */
final class ScriptCall {

    static final String SOURCE = load();
    static final String SHA = new DefaultRedisScript<>(SOURCE).getSha1();

    final List<Command<?>> commands;
    final byte[][] keys;
    final byte[][] arguments;

    /** Whether to send the script's text, because the server may not know it. */
    final boolean withSource;

    ScriptCall(List<Command<?>> commands, byte reportLetter, boolean withSource) {
        this.commands = commands;
        this.withSource = withSource;
        int count = commands.size();
        byte[] plan = new byte[1 + 2 * count];
        keys = new byte[count][];
        arguments = new byte[1 + 2 * count][];
        plan[0] = reportLetter;
        arguments[0] = plan;
        for (int i = 0; i < count; i++) {
            Command<?> command = commands.get(i);
            keys[i] = command.key;
            plan[1 + 2 * i] = command.operation.letter;
            plan[2 + 2 * i] = (byte) command.options;
            arguments[1 + 2 * i] = command.record;
            arguments[2 + 2 * i] = command.life;
        }
    }

    private static String load() {
        try {
            return new ClassPathResource("batch.lua", ScriptCall.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
