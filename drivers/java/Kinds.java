package pertinent.driver;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Tells Java's types as the kinds of value that exploring can make up. */
record Kinds(Catalog catalog) {
    static final Object NULL = Json.object("kind", "null");

    private static final Object ANY = Json.object("kind", "any");

    static Object object(int position) {
        return Json.object("kind", "object", "type", position);
    }

    /** Null if nothing but null can be passed. Any value includes null. */
    Object ofParameter(JavaType type) {
        List<Object> all = choices(type);
        if (!all.isEmpty()
                && !type.raw().isPrimitive()
                && !all.contains(NULL)
                && !all.contains(ANY)) {
            all.add(NULL);
        }
        return one(all);
    }

    /** Null for {@code void}. A result adds no types, since nothing has to make one. */
    Object ofResult(JavaType type) {
        Integer position = catalog.known(type.raw());
        if (position != null || type.raw() == void.class) {
            return position == null ? null : object(position);
        } else if (type.raw() == Optional.class) {
            return one(List.of(ofResult(type.argument(0)), NULL));
        }
        Object kind = scalar(type.raw());
        if (kind == null && isContainer(type.raw())) {
            kind = container(type, ofResult(type.argument(0)), ofResult(type.argument(1)));
        }
        return kind == null ? ANY : kind;
    }

    private static Object one(List<Object> all) {
        return all.isEmpty()
                ? null
                : all.size() == 1 ? all.get(0) : Json.object("kind", "one", "of", all);
    }

    private List<Object> choices(JavaType type) {
        Class<?> raw = type.raw();
        List<Object> all = new ArrayList<>();
        if (raw == Object.class || raw == Comparable.class || raw == Serializable.class) {
            all.add(ANY);
            return all;
        } else if (raw == Optional.class) {
            all.addAll(choices(type.argument(0)));
            all.add(NULL);
            return all;
        }
        Object scalar = scalar(raw);
        if (scalar != null) {
            all.add(scalar);
        } else if (isContainer(raw) && raw != catalog.subject) {
            Object first = one(choices(type.argument(0)));
            Object second = one(choices(type.argument(1)));
            all.addAll(
                    first == null || second == null
                            ? List.of()
                            : List.of(container(type, first, second)));
        } else {
            catalog.sources(type).forEach(position -> all.add(object(position)));
        }
        if (raw.isAssignableFrom(catalog.subject) && !all.contains(object(0))) {
            all.add(object(0));
        }
        return all;
    }

    private static Object scalar(Class<?> type) {
        Class<?> boxed = JavaType.boxed(type);
        if (boxed == BigInteger.class || boxed == Number.class) {
            return Json.object("kind", "integer");
        } else if (Numbers.isInteger(boxed)) {
            long least = -1L << Numbers.bits(boxed);
            return Json.object("kind", "integer", "min", least, "max", ~least);
        } else if (Numbers.FOR_DECIMALS.contains(boxed)) {
            return Json.object("kind", "float");
        }
        String kind =
                Map.of(
                                Boolean.class, "boolean",
                                Character.class, "character",
                                String.class, "string",
                                CharSequence.class, "string",
                                byte[].class, "bytes")
                        .get(boxed);
        return kind == null ? null : Json.object("kind", kind);
    }

    private static boolean isContainer(Class<?> type) {
        return type.isArray()
                || type == Iterator.class
                || type == Map.Entry.class
                || Iterable.class.isAssignableFrom(type)
                        && Arguments.container(type, Collection.class) != null
                || Map.class.isAssignableFrom(type) && Arguments.container(type, Map.class) != null;
    }

    private static Object container(JavaType type, Object first, Object second) {
        if (type.raw() == Map.Entry.class) {
            return Json.object("kind", "tuple", "items", List.of(first, second));
        }
        return Map.class.isAssignableFrom(type.raw())
                ? Json.object("kind", "map", "key", first, "value", second)
                : Json.object(
                        "kind",
                        Set.class.isAssignableFrom(type.raw()) ? "set" : "list",
                        "item",
                        first);
    }
}
