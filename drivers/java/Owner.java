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
 * An implementation as source names it. Type arguments that the binding leaves out come from the
 * calls.
 */
final class Owner {
    final Scope.Subject subject;

    /** What {@code $class} stands for. */
    final String name;

    private final String given;
    private final Scope scope;

    /**
     * The types that the calls pass for each type variable, and those that they take from results.
     */
    private final Map<String, String> passed = new HashMap<>();

    private final Map<String, String> returned = new HashMap<>();

    Owner(Json definition, Scope scope) {
        this.scope = scope;
        subject = scope.subject(definition.text("implementation"));
        name =
                scope.spell(subject.owner())
                        + (subject.field() == null ? "" : "." + subject.field().getName());
        given = definition.text("type");
    }

    boolean infersArguments() {
        return given == null
                && subject.field() == null
                && subject.type().getTypeParameters().length > 0;
    }

    /** Its objects are the class itself, as a holder of static members. */
    boolean isStatic() {
        return given == null && subject.field() == null && Description.isAllStatic(subject.type());
    }

    void observe(String variable, String type, boolean isPassed) {
        (isPassed ? passed : returned)
                .merge(variable, type, (one, other) -> one.equals(other) ? one : "Object");
    }

    /**
     * Forgets what was observed, once {@link #type} has been written, since a later look is better
     * informed.
     */
    void forget() {
        passed.clear();
        returned.clear();
    }

    /** The type of {@code $self}. */
    String type() {
        if (!infersArguments()) {
            return given != null
                    ? given
                    : subject.field() != null
                            ? JavaType.of(subject.field().getGenericType()).spelt(scope)
                            : name;
        }
        List<String> arguments = new ArrayList<>();
        for (TypeVariable<?> variable : subject.type().getTypeParameters()) {
            Type bound = variable.getBounds()[0];
            String any =
                    bound instanceof ParameterizedType ? "Long" : JavaType.of(bound).spelt(scope);
            arguments.add(
                    passed.getOrDefault(
                            variable.getName(), returned.getOrDefault(variable.getName(), any)));
        }
        return name + "<" + String.join(", ", arguments) + ">";
    }

    /** What follows {@code new}. */
    String constructed() {
        String type = type();
        if (subject.type().getTypeParameters().length == 0 || !type.contains("<")) {
            return name;
        }
        boolean isItself =
                scope.find(type.substring(0, type.indexOf('<')).strip()) == subject.type();
        return name + (isItself ? type.substring(type.indexOf('<')) : "<>");
    }

    /** Source with {@code $class} replaced. */
    String fill(String source) {
        return source.replaceAll(
                        "new \\$class(?=\\s*\\()", Matcher.quoteReplacement("new " + constructed()))
                .replace("$class", name);
    }
}
