package pertinent.driver;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;

/**
 * The Java class or object that a binding names for a class of the specification, as source spells
 * it. Type arguments that the binding leaves out are inferred from the calls.
 */
final class Implementation {
    /**
     * Where a type for one of the class's variables has been seen. Arguments count before results.
     */
    enum Evidence {
        PASSED,
        RETURNED
    }

    final Scope.Subject subject;

    /** What {@code $class} stands for. */
    private final String name;

    /** The type with its arguments, if the binding gives it, or else null. */
    private final String givenType;

    private final Scope scope;

    /** The type that the calls pass for each type variable. */
    private final Map<String, String> passed = new HashMap<>();

    /** The type that the calls take from their results for each type variable. */
    private final Map<String, String> returned = new HashMap<>();

    Implementation(Json definition, Scope scope) {
        this.scope = scope;
        subject = scope.subject(definition.text("implementation"));
        givenType = definition.text("type");

        String className = scope.spell(subject.owner());
        name = subject.field() == null ? className : className + "." + subject.field().getName();
    }

    /** Whether the class is generic, and nothing gives its type arguments. */
    boolean infersArguments() {
        return givenType == null
                && subject.field() == null
                && subject.type().getTypeParameters().length > 0;
    }

    /** Whether the class has only static members, and so itself serves as the object. */
    boolean isStatic() {
        return givenType == null
                && subject.field() == null
                && Description.isAllStatic(subject.type());
    }

    /** Whether an expression of the binding names such a class as if it were a value. */
    boolean isStaticObject(String expression) {
        return isStatic() && "$class".equals(expression);
    }

    /** Notes a type for a variable. Two different types make it {@code Object}. */
    void observe(String variable, String type, Evidence evidence) {
        Map<String, String> seen = evidence == Evidence.PASSED ? passed : returned;
        seen.merge(variable, type, (earlier, later) -> earlier.equals(later) ? earlier : "Object");
    }

    /** Forgets what has been observed, before a better informed draft is read. */
    void forget() {
        passed.clear();
        returned.clear();
    }

    /** The type of {@code $self}, as source. */
    String type() {
        if (givenType != null) {
            return givenType;
        }
        if (subject.field() != null) {
            return JavaType.of(subject.field().getGenericType()).spelt(scope);
        }
        if (!infersArguments()) {
            return name;
        }

        List<String> arguments = new ArrayList<>();
        for (TypeVariable<?> variable : subject.type().getTypeParameters()) {
            arguments.add(argumentFor(variable));
        }
        return name + "<" + String.join(", ", arguments) + ">";
    }

    private String argumentFor(TypeVariable<?> variable) {
        // A generic bound is mostly `Comparable<T>`, which `Long` satisfies.
        Type bound = variable.getBounds()[0];
        String fallback =
                bound instanceof ParameterizedType ? "Long" : JavaType.of(bound).spelt(scope);
        return passed.getOrDefault(
                variable.getName(), returned.getOrDefault(variable.getName(), fallback));
    }

    /** What follows {@code new} in a call of the constructor. */
    private String constructed() {
        String type = type();
        int bracket = type.indexOf('<');
        if (subject.type().getTypeParameters().length == 0 || bracket < 0) {
            return name;
        }

        // The binding's type may be a supertype, whose arguments need not be those of the class.
        boolean isSameClass = scope.find(type.substring(0, bracket).strip()) == subject.type();
        return name + (isSameClass ? type.substring(bracket) : "<>");
    }

    /** Replaces {@code $class} in some source. */
    String fill(String source) {
        String creation = Matcher.quoteReplacement("new " + constructed());
        return source.replaceAll("new \\$class(?=\\s*\\()", creation).replace("$class", name);
    }
}
