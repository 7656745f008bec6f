package dev.idempotent.engine;

/** What the method's own behaviour says about its effect. Its transaction has the last word. */
public enum Verdict {
    /** It returned. */
    RETURNED,
    /** It threw an exception that is a final answer. */
    ANSWERED,
    /** It said that it did nothing. */
    DECLINED,
    /** It threw, and nothing suggests that it took effect. */
    THREW,
    /** It threw after something that may have taken effect. */
    DOUBTFUL;

    /** Returns the ending, given what became of the transaction that the call's writes belong to. */
    public Ending ending(Commit commit) {
        return switch (this) {
            case ANSWERED -> Ending.DONE;
            case DECLINED -> Ending.FAILED;
            case DOUBTFUL -> commit == Commit.COMMITTED ? Ending.DONE : Ending.UNKNOWN;
            case RETURNED, THREW ->
                switch (commit) {
                    case NONE -> this == RETURNED ? Ending.DONE : Ending.FAILED;
                    case COMMITTED -> Ending.DONE;
                    case ROLLED_BACK -> Ending.FAILED;
                    case IN_DOUBT -> Ending.UNKNOWN;
                };
        };
    }
}
