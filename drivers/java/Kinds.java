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

/**
 * Tells Java's types as the <em>kinds</em> of value that exploring can make up. A kind is a type of
 * the protocol, such as {@code {"kind": "list", "item": ..}}.
 */
record Kinds(Catalog catalog) {
    static final Object NULL = Json.object("kind", "null");

    private static final Object ANY = Json.object("kind", "any");
    private static final Map<Class<?>, String> SCALARS =
            Map.of(
                    Boolean.class, "boolean",
                    Character.class, "character",
                    String.class, "string",
                    CharSequence.class, "string",
                    byte[].class, "bytes");

    /** The kind of the objects of the catalog's type at a position. */
    static Object object(int position) {
        return Json.object("kind", "object", "type", position);
    }

    /** Null if nothing but null can be passed. The classes that it needs join the catalog. */
    Object ofParameter(JavaType type) {
        List<Object> choices = choices(type);
        boolean hasNull = choices.contains(NULL) || choices.contains(ANY);
        if (!choices.isEmpty() && !type.raw().isPrimitive() && !hasNull) {
            choices.add(NULL);
        }
        return oneOf(choices);
    }

    /** Null for {@code void}. A result adds no types, since nothing has to make one. */
    Object ofResult(JavaType type) {
        Class<?> raw = type.raw();
        Integer position = catalog.known(raw);
        if (position != null) {
            return object(position);
        } else if (raw == void.class) {
            return null;
        } else if (raw == Optional.class) {
            return oneOf(List.of(ofResult(type.argument(0)), NULL));
        }

        Object scalar = scalar(raw);
        if (scalar != null) {
            return scalar;
        } else if (isContainer(raw)) {
            return container(raw, ofResult(type.argument(0)), ofResult(type.argument(1)));
        }
        return ANY;
    }

    /** Null if there is no choice at all. */
    private static Object oneOf(List<Object> choices) {
        if (choices.isEmpty()) {
            return null;
        }
        return choices.size() == 1 ? choices.get(0) : Json.object("kind", "one", "of", choices);
    }

    /** The kinds of the values that can be passed as a type, in a list that may be added to. */
    private List<Object> choices(JavaType type) {
        Class<?> raw = type.raw();
        List<Object> choices = new ArrayList<>();
        if (raw == Object.class || raw == Comparable.class || raw == Serializable.class) {
            choices.add(ANY);
            return choices;
        } else if (raw == Optional.class) {
            // A null is passed as an empty `Optional`, and any other value inside one.
            choices.addAll(choices(type.argument(0)));
            choices.add(NULL);
            return choices;
        }

        Object scalar = scalar(raw);
        if (scalar != null) {
            choices.add(scalar);
        } else if (isContainer(raw) && raw != catalog.subject) {
            Object first = oneOf(choices(type.argument(0)));
            Object second = oneOf(choices(type.argument(1)));
            if (first != null && second != null) {
                choices.add(container(raw, first, second));
            }
        } else {
            for (int position : catalog.providersOf(type)) {
                choices.add(object(position));
            }
        }

        if (raw.isAssignableFrom(catalog.subject) && !choices.contains(object(0))) {
            choices.add(object(0));
        }
        return choices;
    }

    /** Null if the type is no number, boolean, character, text or array of bytes. */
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
        return SCALARS.containsKey(boxed) ? Json.object("kind", SCALARS.get(boxed)) : null;
    }

    /** Can {@link Arguments} build one from items? */
    private static boolean isContainer(Class<?> type) {
        if (type.isArray() || type == Iterator.class || type == Map.Entry.class) {
            return true;
        }
        boolean isCollection =
                Iterable.class.isAssignableFrom(type)
                        && Arguments.container(type, Collection.class) != null;
        boolean isMap =
                Map.class.isAssignableFrom(type) && Arguments.container(type, Map.class) != null;
        return isCollection || isMap;
    }

    /** The kind of a container, from those of its type arguments. Only a map or entry has two. */
    private static Object container(Class<?> type, Object first, Object second) {
        if (type == Map.Entry.class) {
            return Json.object("kind", "tuple", "items", List.of(first, second));
        } else if (Map.class.isAssignableFrom(type)) {
            return Json.object("kind", "map", "key", first, "value", second);
        }
        String kind = Set.class.isAssignableFrom(type) ? "set" : "list";
        return Json.object("kind", kind, "item", first);
    }
}
