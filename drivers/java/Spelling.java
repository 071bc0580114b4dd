package pertinent.driver;

import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.AbstractMap;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;

/**
 * Writes classes and values as the source of a test in the explored class's package.
 *
 * <p>Generic classes are written raw. Exploring puts values of any type in one container, which no
 * type arguments would allow, and a raw call picks its overload by the same erased types as
 * reflection.
 */
final class Spelling {
    private static final List<Class<?>> USUAL =
            List.of(
                    AbstractMap.class,
                    Arrays.class,
                    BigDecimal.class,
                    BigInteger.class,
                    Collections.class,
                    HashMap.class,
                    HashSet.class,
                    LinkedHashSet.class,
                    NoSuchElementException.class,
                    Objects.class,
                    Map.class,
                    Optional.class);

    private final Scope scope;
    private final String home;
    private final Map<Class<?>, String> names = new HashMap<>();

    /** The imports have been sent, so any other class needs its full name. */
    private boolean isClosed;

    Spelling(Scope scope) {
        this.scope = scope;
        home = scope.home();
    }

    /** What the exporter needs to write a file with this source. */
    Map<String, Object> notes() {
        USUAL.forEach(this::name);
        Arguments.CONTAINERS.forEach(this::name);
        isClosed = true;
        return Json.object(
                "package", home, "imports", List.copyOf(scope.imports()), "names", scope.names());
    }

    /** Can a test use what this class has that is not public? */
    boolean isNeighbour(Class<?> type) {
        return type.getPackageName().equals(home) && ClassPath.isOwn(type);
    }

    boolean canName(Class<?> type) {
        if (type.isArray() || type.isPrimitive()) {
            return type.isPrimitive() || canName(type.getComponentType());
        }
        int modifiers = type.getModifiers();
        return type.getCanonicalName() != null
                && type.getModule().isExported(type.getPackageName())
                && (home.isEmpty() || !type.getPackageName().isEmpty())
                && (Modifier.isPublic(modifiers)
                        || !Modifier.isPrivate(modifiers) && isNeighbour(type))
                && (type.getEnclosingClass() == null || canName(type.getEnclosingClass()));
    }

    /** The nearest of a class and its ancestors that a test can name. */
    Class<?> nearest(Class<?> type) {
        return type == null ? Object.class : canName(type) ? type : nearest(type.getSuperclass());
    }

    String name(Class<?> type) {
        if (type.isArray()) {
            return name(type.getComponentType()) + "[]";
        }
        boolean isInScope = List.of(home, "java.lang").contains(type.getPackageName());
        return names.computeIfAbsent(
                type, key -> isClosed && !isInScope ? key.getCanonicalName() : scope.spell(key));
    }

    String cast(Class<?> type, String source) {
        // A minus after the name of a class would be a subtraction.
        return "(" + name(type) + ") " + (source.startsWith("-") ? "(" + source + ")" : source);
    }

    /** A value with no parts, whose class the source keeps. Null if it has no literal. */
    String literal(Object value) {
        if (value instanceof String text) {
            return quoted(text, '"');
        } else if (value instanceof Character letter) {
            return quoted(letter.toString(), '\'');
        } else if (value instanceof Enum<?> member) {
            return canName(member.getDeclaringClass())
                    ? name(member.getDeclaringClass()) + "." + member.name()
                    : null;
        } else if (value instanceof Double || value instanceof Float) {
            double number = ((Number) value).doubleValue();
            String special =
                    Double.isNaN(number)
                            ? "NaN"
                            : (number > 0 ? "POSITIVE" : "NEGATIVE") + "_INFINITY";
            return Double.isFinite(number)
                    ? value + (value instanceof Float ? "f" : "")
                    : name(value.getClass()) + "." + special;
        } else if (value instanceof Short || value instanceof Byte) {
            return (value instanceof Short ? "(short) " : "(byte) ") + value;
        } else if (value instanceof BigInteger || value instanceof BigDecimal) {
            return "new " + name(nearest(value.getClass())) + "(\"" + value + "\")";
        }
        boolean isPlain = value == null || value instanceof Integer || value instanceof Boolean;
        return value instanceof Long ? value + "L" : isPlain ? String.valueOf(value) : null;
    }

    String list(List<String> items) {
        // A null or an array on its own would be taken for all of the items.
        boolean isDoubtful = items.size() == 1 && items.get(0).matches("null|new [\\w.]+\\[.*");
        return name(Arrays.class)
                + ".asList("
                + (isDoubtful ? "(Object) " : "")
                + String.join(", ", items)
                + ")";
    }

    String collection(Class<?> type, List<String> items) {
        return "new " + name(type) + "(" + (items.isEmpty() ? "" : list(items)) + ")";
    }

    /**
     * Each pair is a key, a comma and a value. {@code Map.of} would refuse nulls, and shuffle the
     * rest.
     */
    String map(Class<?> type, List<String> pairs) {
        if (pairs.size() == 1) {
            return "new "
                    + name(type)
                    + "("
                    + name(Collections.class)
                    + ".singletonMap("
                    + pairs.get(0)
                    + "))";
        }
        return "new "
                + name(type)
                + (pairs.isEmpty() ? "()" : "() {{ put(" + String.join("); put(", pairs) + "); }}");
    }

    String entry(String pair) {
        return "new " + name(AbstractMap.class) + ".SimpleEntry(" + pair + ")";
    }

    static String quoted(String text, char quote) {
        StringBuilder out = new StringBuilder().append(quote);
        for (char each : text.toCharArray()) {
            int escape = ("\n\r\t\\" + quote).indexOf(each);
            if (escape >= 0) {
                out.append('\\').append(("nrt\\" + quote).charAt(escape));
            } else if (each < ' ' || each > '~') {
                out.append("\\u").append(Integer.toHexString(0x10000 | each), 1, 5);
            } else {
                out.append(each);
            }
        }
        return out.append(quote).toString();
    }
}
