package dev.idempotent.spring.operation;

import static java.util.Objects.requireNonNull;

import dev.idempotent.spring.key.Keys;
import java.math.BigDecimal;
import java.util.Arrays;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/** Stands between '+' and an operand. SpEL would write "null" for a missing part, and an address for an object. */
final class Operand extends SpelNodeImpl {

    private final SpelNodeImpl operand;
    private final boolean required;

    private Operand(SpelNodeImpl operand, boolean required) {
        super(operand.getStartPosition(), operand.getEndPosition());
        this.operand = operand;
        this.required = required;
    }

    /** Guards the operands of every '+' in a tree. SpEL has no hook for this, so the tree is changed in place. */
    static void guardAll(SpelNode node, boolean required) {
        for (int i = 0; i < node.getChildCount(); i++) {
            guardAll(node.getChild(i), required);
        }
        if (node instanceof OpPlus) {
            SpelNodeImpl[] operands =
                    (SpelNodeImpl[]) requireNonNull(new DirectFieldAccessor(node).getPropertyValue("children"));
            Arrays.setAll(operands, i -> new Operand(operands[i], required));
        }
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        TypedValue typed = operand.getValueInternal(state);
        Object value = typed.getValue();
        if (value instanceof BigDecimal number) {
            return new TypedValue(number.stripTrailingZeros());
        }
        if (value instanceof String || value instanceof Number) {
            return typed;
        }
        String text = Keys.text(value);
        if (text == null && required) {
            throw new Missing();
        }
        return new TypedValue(text);
    }

    @Override
    public String toStringAST() {
        return operand.toStringAST();
    }

    /** A part of a key is null. */
    static final class Missing extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Missing() {
            super(null, null, false, false);
        }
    }
}
