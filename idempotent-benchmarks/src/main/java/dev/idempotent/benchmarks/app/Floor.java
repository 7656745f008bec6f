package dev.idempotent.benchmarks.app;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a method for the baseline: what the best libraries do, written by hand. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@interface Floor {

    /** SpEL over the array of arguments, which compiles to a plain array access. */
    String key() default "#root[0]";
}
