package dev.idempotent.store;

import org.jspecify.annotations.Nullable;

/** An annotation or setting is wrong, and retrying will not help. */
public final class SetupException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String remedy;

    /** Creates the exception from two sentences: what is wrong, and what to do. */
    public SetupException(String problem, String remedy) {
        this(problem, remedy, null);
    }

    /** Creates the exception with its cause. */
    public SetupException(String problem, String remedy, @Nullable Throwable cause) {
        super(problem + " " + remedy, cause);
        this.problem = problem;
        this.remedy = remedy;
    }

    /** Returns what is wrong. */
    public String problem() {
        return problem;
    }

    /** Returns what to do. */
    public String remedy() {
        return remedy;
    }
}
