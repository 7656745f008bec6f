package dev.idempotent.redis;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A lane's link, opened in the background whenever there is work and no link. */
final class Line {

    private final Connector connector;
    private final String primary;
    private final Executor workers;
    private final Duration timeout;
    private final Runnable onOpen;
    private final Consumer<Throwable> onFailure;

    private volatile @Nullable Link link;
    private long nextTry = System.nanoTime();
    private boolean closed;

    Line(
            Connector connector,
            String primary,
            Executor workers,
            Duration timeout,
            Runnable onOpen,
            Consumer<Throwable> onFailure) {
        this.connector = connector;
        this.primary = primary;
        this.workers = workers;
        this.timeout = timeout;
        this.onOpen = onOpen;
        this.onFailure = onFailure;
    }

    /** Returns the link, or null while one is being opened. */
    @Nullable Link get() {
        Link current = link;
        if (current == null) {
            openIfDue();
        }
        return current;
    }

    /** Gives a link up. A stalled connection may never fail by itself, and a new one finds the new primary. */
    void drop(Link broken) {
        synchronized (this) {
            if (link != broken) {
                return;
            }
            link = null;
        }
        connector.topologyChanged();
        broken.close();
    }

    void close() {
        Link last;
        synchronized (this) {
            closed = true;
            last = link;
            link = null;
        }
        if (last != null) {
            last.close();
        }
    }

    private synchronized void openIfDue() {
        long now = System.nanoTime();
        if (link == null && !closed && now - nextTry >= 0) {
            // A try that hangs is not waited for beyond this.
            nextTry = now + timeout.toNanos();
            workers.execute(this::open);
        }
    }

    private void open() {
        try {
            Link opened = connector.connect(primary);
            if (adopt(opened)) {
                onOpen.run();
            } else {
                opened.close();
            }
        } catch (RuntimeException e) {
            adopt(null);
            connector.topologyChanged();
            if (link == null) {
                onFailure.accept(e);
            }
        }
    }

    private synchronized boolean adopt(@Nullable Link opened) {
        nextTry = System.nanoTime() + timeout.toNanos() / 40;
        if (closed || link != null) {
            return false;
        }
        link = opened;
        return true;
    }
}
