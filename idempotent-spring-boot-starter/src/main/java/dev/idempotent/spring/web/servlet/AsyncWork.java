package dev.idempotent.spring.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.idempotent.engine.RunningCall;
import dev.idempotent.spring.guard.HandOff;
import dev.idempotent.spring.result.Results.Outcome;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;

/** Follows a {@code Callable}, {@code WebAsyncTask} or {@code DeferredResult} to its end. */
final class AsyncWork implements HandOff, CallableProcessingInterceptor {

    private final WebAsyncManager manager;
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    private volatile @Nullable RunningCall running;
    private volatile boolean callableStarted;

    AsyncWork(HttpServletRequest request) {
        manager = WebAsyncUtils.getAsyncManager(request);
    }

    @Override
    public @Nullable CompletableFuture<Outcome> outcomeOf(@Nullable Object returned, RunningCall running) {
        if (returned == null) {
            return null;
        }
        this.running = running;
        manager.registerCallableInterceptor(AsyncWork.class, this);
        return outcome;
    }

    @Override
    public <T> void preProcess(NativeWebRequest request, Callable<T> task) {
        callableStarted = true;
        requireNonNull(running).resume();
    }

    @Override
    public <T> void postProcess(NativeWebRequest request, Callable<T> task, @Nullable Object result) {
        requireNonNull(running).exit();
        end(result);
    }

    void resumed() {
        if (!callableStarted && manager.hasConcurrentResult()) {
            end(manager.getConcurrentResult());
        }
    }

    /** A callable that has started is still seen to end. A deferred result takes no value from now on. */
    void abandoned() {
        RunningCall call = running;
        if (call != null) {
            call.mayHaveTakenEffect();
        }
        if (!callableStarted) {
            end(new CancellationException());
        }
    }

    private void end(@Nullable Object result) {
        outcome.complete(result instanceof Throwable failure ? new Outcome(null, failure) : new Outcome(result, null));
    }
}
