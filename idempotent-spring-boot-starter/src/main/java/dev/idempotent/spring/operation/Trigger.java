package dev.idempotent.spring.operation;

import dev.idempotent.IdempotencyException;
import dev.idempotent.Refusal;
import dev.idempotent.engine.RunningCall;
import dev.idempotent.store.RecordId;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What calls a method. Listeners and scheduled jobs have nobody to tell of a duplicate, so they skip it. */
public interface Trigger {

    /** A client or other code, which is told of every refusal. */
    Trigger CALLER = new Trigger() {};

    /** Lets the trigger watch a call, by replacing arguments in place. */
    default Delivery deliver(@Nullable Object[] arguments, Consumer<RecordId> forget) {
        return Delivery.NONE;
    }

    /** One call, as its trigger sees it. */
    class Delivery {

        /** The delivery of a call that needs no watching. */
        public static final Delivery NONE = new Delivery(Set.of());

        private final Set<Refusal> skipped;
        private volatile @Nullable RunningCall running;

        Delivery(Set<Refusal> skipped) {
            this.skipped = skipped;
        }

        /** Notes that the method is about to run. */
        public final void started() {
            if (!skipped.isEmpty()) {
                running = RunningCall.current();
            }
        }

        /** Returns whether the call returns quietly. A refusal that comes out of the method is another call's. */
        public final boolean skips(IdempotencyException refusal) {
            return running == null && skipped.contains(refusal.refusal());
        }

        /** Notes that the call ended well, whether or not the method ran. */
        public void ended() {}

        final @Nullable RunningCall running() {
            return running;
        }
    }
}
