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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Says which part each operation has in the contracts, by Java's conventions. In doubt, it has
 * none.
 */
final class Protocols {
    private static final Pattern OBSERVER =
            Pattern.compile(
                    "(?!getAnd|getOr(?!Default))"
                            + "(get|is|has|can|contains|peek|to|size|length|count|first|last|indexOf|equals|compareTo|hashCode"
                            + "|iterator|stream|keySet|values|entrySet)([A-Z].*)?");

    /**
     * The words with which {@link Comparable} asks a class to say so, which may be wrapped within a
     * comment.
     */
    private static final Pattern LOOSE_ORDER =
            Pattern.compile(
                    "(inconsistent|not[\\s*/]+consistent)[\\s*/]+with[\\s*/]+(\\S+[\\s*/]+)?\\S*equals");

    private Protocols() {}

    /** Is it {@code equals}, {@code hashCode} or {@code toString}? */
    static boolean isOfObject(Method method) {
        return "equals".equals(method.getName())
                ? Arrays.equals(method.getParameterTypes(), new Class<?>[] {Object.class})
                : method.getParameterCount() == 0
                        && List.of("hashCode", "toString").contains(method.getName());
    }

    /**
     * What a class has only from {@code Object} tells of addresses. Its own equality still needs a
     * hash.
     */
    static boolean isByIdentity(Operation operation) {
        return operation.member instanceof Method method
                && isOfObject(method)
                && !overrides(operation.owner, method.getName())
                && !("hashCode".equals(method.getName()) && overrides(operation.owner, "equals"));
    }

    private static boolean overrides(Class<?> type, String name) {
        return Arrays.stream(type.getMethods())
                .anyMatch(
                        each ->
                                each.getName().equals(name)
                                        && isOfObject(each)
                                        && each.getDeclaringClass() != Object.class);
    }

    static boolean isObserver(Operation operation) {
        boolean isAccessor =
                operation.parameters.isEmpty()
                        && Accessors.lineage(operation.owner).stream()
                                .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                                .anyMatch(
                                        each ->
                                                each.getName().equals(operation.name())
                                                        && each.getType()
                                                                == operation.result.raw());
        return operation.hasReceiver()
                && operation.result.raw() != void.class
                && (isAccessor
                        || operation.invariant != null
                        || OBSERVER.matcher(operation.name()).matches());
    }

    /** Null if it has none. */
    static String of(Operation operation) throws IOException {
        if (!(operation.member instanceof Method method) || !operation.hasReceiver()) {
            return null;
        }
        Class<?> type = operation.owner;
        Class<?> result = operation.result.raw();
        if (isOfObject(method)) {
            return Map.of("equals", "equals", "hashCode", "hash", "toString", "show")
                    .get(method.getName());
        } else if (!operation.parameters.isEmpty()) {
            return "compareTo".equals(method.getName()) && isOrder(operation) ? "compare" : null;
        }
        boolean isMap = Map.class.isAssignableFrom(type);
        boolean isIterable = !isMap && Iterable.class.isAssignableFrom(type);
        boolean isCounted = isMap || Collection.class.isAssignableFrom(type);
        return switch (method.getName()) {
            case "size" ->
                    isCounted ? "length" : isIterable && Numbers.isInteger(result) ? "size" : null;
            case "iterator" -> isIterable ? "items" : null;
            case "entrySet" -> isMap ? "items" : null;
            case "clone", "copy" -> result.isAssignableFrom(type) ? "copy" : null;
            default -> null;
        };
    }

    private static boolean isOrder(Operation operation) throws IOException {
        Class<?> type = operation.owner;
        JavaType comparable = JavaType.bounded(type).as(Comparable.class);
        if (comparable == null
                || operation.parameters.size() != 1
                || operation.parameters.get(0).raw() != comparable.argument(0).raw()
                || !comparable.argument(0).raw().isAssignableFrom(type)
                || Library.isLooselyOrdered(type)) {
            return false;
        }
        for (Class<?> each : List.of(type, operation.member.getDeclaringClass())) {
            File source =
                    ClassPath.source(each.getName(), each.getNestHost().getSimpleName() + ".java");
            if (source != null
                    && LOOSE_ORDER
                            .matcher(Files.readString(source.toPath(), StandardCharsets.ISO_8859_1))
                            .find()) {
                return false;
            }
        }
        return true;
    }

    /**
     * A constructor that takes one object of its class may also make a child of it, or a wrapper
     * around it.
     */
    static boolean isCopyConstructor(Operation operation) {
        Class<?> type = operation.owner;
        if (!(operation.member instanceof Constructor<?> constructor)
                || constructor.getDeclaringClass() != type
                || !Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {type})) {
            return false;
        }
        for (Class<?> declaring : Accessors.lineage(type)) {
            for (Field field : declaring.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.getType() == type) {
                    return false;
                }
            }
        }
        String name = operation.parameterName(0).toLowerCase(Locale.ROOT);
        return name.matches("o|that|rhs|from|src|(an)?other.*|orig.*|source|.*copy.*")
                || type.getSimpleName().toLowerCase(Locale.ROOT).endsWith(name)
                || type.getSimpleName().toLowerCase(Locale.ROOT).startsWith(name);
    }
}
