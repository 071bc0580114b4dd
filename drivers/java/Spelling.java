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
 * Names classes as the source of a test in the explored class's package would.
 *
 * <p>Generic classes are written raw. Exploring puts values of any type in one container, which no
 * type arguments would allow, and a raw call picks its overload by the same erased types as
 * reflection.
 */
final class Spelling {
    /** The classes that any test may need, such as those that pertinent spells literals with. */
    private static final List<Class<?>> ALWAYS_IMPORTED =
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
    private final String testPackage;
    private final Map<Class<?>, String> names = new HashMap<>();

    /** The imports have been sent, so any other class needs its full name. */
    private boolean areImportsFinal;

    Spelling(Scope scope) {
        this.scope = scope;
        testPackage = scope.home();
    }

    /** What the exporter needs to write a file with these names. It makes the imports final. */
    Map<String, Object> notes() {
        for (Class<?> type : ALWAYS_IMPORTED) {
            name(type);
        }
        for (Class<?> type : Arguments.CONTAINERS) {
            name(type);
        }
        areImportsFinal = true;

        return Json.object(
                "package", testPackage,
                "imports", List.copyOf(scope.imports()),
                "names", scope.names());
    }

    /** Can a test use what this class has that is not public? */
    boolean isNeighbour(Class<?> type) {
        return type.getPackageName().equals(testPackage) && ClassPath.isOwn(type);
    }

    /** Can a test mention this class at all? */
    boolean canName(Class<?> type) {
        if (type.isPrimitive()) {
            return true;
        } else if (type.isArray()) {
            return canName(type.getComponentType());
        }

        String packageName = type.getPackageName();
        if (type.getCanonicalName() == null || !type.getModule().isExported(packageName)) {
            return false;
        }
        // No other package can import from the unnamed one.
        if (packageName.isEmpty() && !testPackage.isEmpty()) {
            return false;
        }

        int modifiers = type.getModifiers();
        boolean isVisible =
                Modifier.isPublic(modifiers) || !Modifier.isPrivate(modifiers) && isNeighbour(type);
        return isVisible && (type.getEnclosingClass() == null || canName(type.getEnclosingClass()));
    }

    /** The nearest of a class and its ancestors that a test can name. */
    Class<?> nearestNamed(Class<?> type) {
        Class<?> ancestor = type;
        while (ancestor != null && !canName(ancestor)) {
            ancestor = ancestor.getSuperclass();
        }
        return ancestor == null ? Object.class : ancestor;
    }

    /** The name of a class in a test. Until the imports are final, this adds the one it needs. */
    String name(Class<?> type) {
        if (type.isArray()) {
            return name(type.getComponentType()) + "[]";
        }
        return names.computeIfAbsent(type, this::chooseName);
    }

    private String chooseName(Class<?> type) {
        boolean needsImport = !List.of(testPackage, "java.lang").contains(type.getPackageName());
        return areImportsFinal && needsImport ? type.getCanonicalName() : scope.spell(type);
    }

    /** Plain source with a cast before it. */
    String cast(Class<?> type, String source) {
        return "(" + name(type) + ") " + source;
    }

    /** A template with a cast before it. */
    String castTemplate(Class<?> type, String template) {
        // A minus after the name of a class would be a subtraction.
        String operand = template.startsWith("-") ? "(" + template + ")" : template;
        return "(" + escaped(name(type)) + ") " + operand;
    }

    /** A name as a template has it, where a single dollar sign would start a placeholder. */
    static String escaped(String name) {
        return name.replace("$", "$$");
    }
}
