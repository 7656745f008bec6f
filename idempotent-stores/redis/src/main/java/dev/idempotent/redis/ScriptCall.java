package dev.idempotent.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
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
        byte[] plan = new byte[1 + 3 * count];
        List<byte[]> values = new ArrayList<>(count + 4);
        List<Long> lives = new ArrayList<>(4);
        keys = new byte[count][];
        plan[0] = reportLetter;
        values.add(plan);
        for (int i = 0; i < count; i++) {
            Command<?> command = commands.get(i);
            if (!lives.contains(command.life)) {
                lives.add(command.life);
            }
            keys[i] = command.key;
            plan[1 + 3 * i] = command.operation.number;
            plan[2 + 3 * i] = (byte) command.options;
            plan[3 + 3 * i] = (byte) lives.indexOf(command.life);
            values.add(command.record);
        }
        lives.forEach(life -> values.add(life.toString().getBytes(US_ASCII)));
        arguments = values.toArray(byte[][]::new);
    }

    private static String load() {
        try {
            return new ClassPathResource("batch.lua", ScriptCall.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
