package pertinent.driver;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Says which part each operation has in the contracts, by Java's conventions. In doubt, it has
 * none. The protocol calls that part the operation's {@code protocol}.
 */
final class Protocols {
    /** The names of methods that usually change nothing. `getAndAdd` and `getOrCreate` do. */
    private static final Pattern OBSERVER =
            Pattern.compile(
                    "(?!getAnd|getOr(?!Default))"
                            + "(get|is|has|can|contains|peek|to|size|length|count|first|last"
                            + "|indexOf|equals|compareTo|hashCode"
                            + "|iterator|stream|keySet|values|entrySet)([A-Z].*)?");

    /**
     * The words with which {@link Comparable} asks a class to say so, which may be wrapped within a
     * comment.
     */
    private static final Pattern LOOSE_ORDER =
            Pattern.compile(
                    "(inconsistent|not[\\s*/]+consistent)[\\s*/]+with[\\s*/]+"
                            + "(\\S+[\\s*/]+)?\\S*equals");

    /** The part of each method that a class overrides from {@code Object}. */
    private static final Map<String, String> OF_OBJECT =
            Map.of("equals", "equals", "hashCode", "hash", "toString", "show");

    /** The names that the parameter of a copy constructor usually has. */
    private static final String ORIGINAL =
            "o|that|rhs|from|src|(an)?other.*|orig.*|source|.*copy.*";

    private Protocols() {}

    /** Is it {@code equals}, {@code hashCode} or {@code toString}? */
    static boolean isOfObject(Method method) {
        if ("equals".equals(method.getName())) {
            return Arrays.equals(method.getParameterTypes(), new Class<?>[] {Object.class});
        }
        return method.getParameterCount() == 0 && OF_OBJECT.containsKey(method.getName());
    }

    /** Is it a method that the class has only from {@code Object}, which tells of addresses? */
    static boolean isByIdentity(Operation operation) {
        if (!(operation.member instanceof Method method) || !isOfObject(method)) {
            return false;
        }
        // A class with an equality of its own needs a hash to match, so that is checked.
        boolean needsHash =
                "hashCode".equals(method.getName()) && overrides(operation.owner, "equals");
        return !needsHash && !overrides(operation.owner, method.getName());
    }

    private static boolean overrides(Class<?> type, String name) {
        return Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(name) && isOfObject(method))
                .anyMatch(method -> method.getDeclaringClass() != Object.class);
    }

    /** Does its name or its kind say that it changes nothing? */
    static boolean isObserver(Operation operation) {
        boolean isAccessor = isAccessor(operation);
        if (!operation.hasReceiver() || operation.isVoid()) {
            return false;
        }
        return isAccessor
                || operation.invariant != null
                || OBSERVER.matcher(operation.name()).matches();
    }

    /** Does it have the name and the type of a field, as the accessor of a record does? */
    private static boolean isAccessor(Operation operation) {
        return operation.parameters.isEmpty()
                && declaredFields(operation.owner)
                        .filter(field -> field.getName().equals(operation.name()))
                        .anyMatch(field -> field.getType() == operation.result.raw());
    }

    private static Stream<Field> declaredFields(Class<?> type) {
        return Accessors.lineage(type).stream()
                .flatMap(ancestor -> Arrays.stream(ancestor.getDeclaredFields()));
    }

    /** The part of an operation of the explored class, or null if it has none. */
    static String of(Operation operation) throws IOException {
        if (!(operation.member instanceof Method method) || !operation.hasReceiver()) {
            return null;
        } else if (isOfObject(method)) {
            return OF_OBJECT.get(method.getName());
        } else if (!operation.parameters.isEmpty()) {
            return "compareTo".equals(method.getName()) && isOrder(operation) ? "compare" : null;
        }

        Class<?> type = operation.owner;
        Class<?> result = operation.result.raw();
        boolean isMap = Map.class.isAssignableFrom(type);
        return switch (method.getName()) {
            case "size" -> ofSize(type, result);
            case "iterator" -> !isMap && Iterable.class.isAssignableFrom(type) ? "items" : null;
            case "entrySet" -> isMap ? "items" : null;
            case "clone", "copy" -> result.isAssignableFrom(type) ? "copy" : null;
            default -> null;
        };
    }

    /** A collection's {@code size} must count its items. That of any other iterable only might. */
    private static String ofSize(Class<?> type, Class<?> result) {
        if (Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type)) {
            return "length";
        }
        return Iterable.class.isAssignableFrom(type) && Numbers.isInteger(result) ? "size" : null;
    }

    /** Is it the {@code compareTo} of {@link Comparable}, and meant to agree with equality? */
    private static boolean isOrder(Operation operation) throws IOException {
        Class<?> type = operation.owner;
        JavaType comparable = JavaType.bounded(type).as(Comparable.class);
        if (comparable == null || operation.parameters.size() != 1) {
            return false;
        }
        Class<?> compared = comparable.argument(0).raw();
        if (operation.parameters.get(0).raw() != compared || !compared.isAssignableFrom(type)) {
            return false;
        }

        return !Library.isLooselyOrdered(type)
                && !admitsLooseOrder(type)
                && !admitsLooseOrder(operation.member.getDeclaringClass());
    }

    /** Does the source of a class say that its order is inconsistent with its equality? */
    private static boolean admitsLooseOrder(Class<?> type) throws IOException {
        File source =
                ClassPath.source(type.getName(), type.getNestHost().getSimpleName() + ".java");
        if (source == null) {
            return false;
        }
        // Any bytes can be read in this encoding, and the words are ASCII.
        String text = Files.readString(source.toPath(), StandardCharsets.ISO_8859_1);
        return LOOSE_ORDER.matcher(text).find();
    }

    /** Is it a constructor that takes one object of its class, and seems to copy that? */
    static boolean isCopyConstructor(Operation operation) {
        Class<?> type = operation.owner;
        if (!(operation.member instanceof Constructor<?> constructor)
                || constructor.getDeclaringClass() != type
                || !Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {type})) {
            return false;
        }

        // With a field of its own class, it may make a child of the argument, or a wrapper.
        boolean canHoldArgument =
                declaredFields(type)
                        .filter(field -> !Modifier.isStatic(field.getModifiers()))
                        .anyMatch(field -> field.getType() == type);
        if (canHoldArgument) {
            return false;
        }

        String name = operation.parameterName(0).toLowerCase(Locale.ROOT);
        String className = type.getSimpleName().toLowerCase(Locale.ROOT);
        return name.matches(ORIGINAL) || className.endsWith(name) || className.startsWith(name);
    }
}
