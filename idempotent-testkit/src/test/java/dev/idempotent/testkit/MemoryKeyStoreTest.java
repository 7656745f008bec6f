package dev.idempotent.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.idempotent.store.Attempt;
import dev.idempotent.store.KeyStore;
import dev.idempotent.store.MemoryKeyStore;
import dev.idempotent.store.Status;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MemoryKeyStoreTest extends KeyStoreContract {

    @Override
    protected KeyStore createStore() {
        return new MemoryKeyStore(64 << 20);
    }

    @Test
    void fullStoreRefusesNewKeysKeepsTheOldAndRecoversAsTheyExpire() {
        AtomicLong clock = new AtomicLong();
        try (MemoryKeyStore small = new MemoryKeyStore(1, clock::get)) {
            Attempt admitted = attempt(newId(), LONG, LONG);
            get(small.claim(admitted));

            assertThatThrownBy(() -> get(small.claim(attempt(newId(), LONG, LONG))))
                    .hasMessageContaining("is full");
            assertThat(get(small.complete(admitted, new byte[1000]))).isTrue();
            assertThat(get(small.find(admitted.id()))).isInstanceOf(Status.Done.class);

            clock.set(LONG.toMillis());
            await().until(() -> small.size() == 0);
            assertThat(get(small.claim(attempt(newId(), LONG, LONG)))).isInstanceOf(Status.Acquired.class);
        }
    }
}
