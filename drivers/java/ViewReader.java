package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Reads one result of an explored call into a {@link View}. It goes by what a value is, and not by
 * its declared type. docs/protocol.md lists the forms of a view.
 */
final class ViewReader {
    // A result may be endless or hold itself, so it is read only up to these limits. The protocol
    // fixes the number of items.
    private static final int MOST_ITEMS = 100;
    private static final int MOST_PARTS = 2000;
    private static final int LONGEST_TEXT = 1000;
    private static final int DEEPEST = 4;

    /** A larger integer would lose digits in JSON. */
    private static final BigDecimal LARGEST_EXACT = BigDecimal.valueOf(1L << 53);

    private final Spelling spelling;
    private final Predicate<Object> isOpaque;
    private int parts;

    /** An opaque object is one that only its own methods should be asked about. */
    ViewReader(Spelling spelling, Predicate<Object> isOpaque) {
        this.spelling = spelling;
        this.isOpaque = isOpaque;
    }

    View read(Object result) throws IllegalAccessException {
        return read(result, 0);
    }

    private View read(Object value, int depth) throws IllegalAccessException {
        parts++;
        if (value == null || value instanceof Boolean) {
            return new View(value, Shaped.ofScalar(value, spelling), View.AS_IT_IS);
        } else if (value instanceof String text) {
            return text("string", text, View.AS_IT_IS);
        } else if (value instanceof Character) {
            return text("character", value.toString(), View.AS_IT_IS);
        }
        if (isOpaque.test(value) || depth > DEEPEST || parts > MOST_PARTS || Digest.isHuge(value)) {
            return opaque(value);
        }

        Class<?> type = value.getClass();
        if (value instanceof Enum<?> member) {
            return member(member);
        } else if (value instanceof Number number && Numbers.FOR_INTEGERS.contains(type)) {
            return new View(numberView(number), Shaped.ofScalar(value, spelling), View.AS_IT_IS);
        } else if (Library.isValue(type)) {
            return text("string", value.toString(), spelling.name(String.class) + ".valueOf(%s)");
        } else if (isOptional(value)) {
            return optional(value, depth);
        } else if (value instanceof Map.Entry<?, ?> entry) {
            View pair = pair(entry, depth);
            // The program's own entry may not equal one of the JDK's.
            return Library.has(type) ? pair : new View(pair.wire(), pair.shaped(), null);
        } else if (type.isArray() || View.isIterated(value)) {
            // An iterator that something else holds is not ours to use up.
            return depth > 0 && View.isReadOnce(value) ? opaque(value) : items(value, depth);
        }
        return type.isRecord() ? fields(value, depth) : opaque(value);
    }

    private static boolean isOptional(Object value) {
        return value instanceof Optional
                || value instanceof OptionalInt
                || value instanceof OptionalLong
                || value instanceof OptionalDouble;
    }

    private static String asItIsIf(boolean isComparable) {
        return isComparable ? View.AS_IT_IS : null;
    }

    private static Object numberView(Number number) {
        if (Numbers.isInteger(number.getClass())
                && new BigDecimal(number.toString()).abs().compareTo(LARGEST_EXACT) <= 0) {
            return number.longValue();
        }
        return Json.object("number", number.toString());
    }

    private static View opaque(Object value) {
        Class<?> type = value.getClass();
        boolean isNameless = type.getCanonicalName() == null || type.isSynthetic();
        String name = isNameless ? "object" : type.getSimpleName();
        Map<String, Object> shaped = Json.object("shape", "opaque", "type", name);
        return new View(Json.object("object", true), shaped, null);
    }

    private View member(Enum<?> member) {
        Class<?> type = member.getDeclaringClass();
        boolean canName = spelling.canName(type);
        String typeName = canName ? spelling.name(type) : null;
        return new View(
                member.name(), Shaped.of("name", typeName, member.name()), asItIsIf(canName));
    }

    private static View text(String shape, String text, String reader) {
        boolean isLong = text.length() > LONGEST_TEXT;
        String steady = Exceptions.steady(isLong ? text.substring(0, LONGEST_TEXT) : text);
        String wire = Exceptions.wellFormed(steady);

        boolean isUnchanged = !isLong && steady.equals(text);
        return new View(
                isLong ? Json.object("many", List.of(wire)) : wire,
                Shaped.of(shape, Shaped.text(steady)),
                isUnchanged ? reader : null);
    }

    private View optional(Object value, int depth) throws IllegalAccessException {
        String type = spelling.name(value.getClass());
        Object content = Values.content(value);
        if (content == null) {
            return new View(List.of(), Shaped.of("option", type, List.of()), View.AS_IT_IS);
        }

        View item = read(content, depth + 1);
        return new View(
                List.of(item.wire()),
                Shaped.of("option", type, List.of(item.shaped())),
                asItIsIf(item.isPlain()));
    }

    private View pair(Map.Entry<?, ?> entry, int depth) throws IllegalAccessException {
        View key = read(entry.getKey(), depth + 1);
        View value = read(entry.getValue(), depth + 1);
        return new View(
                Arrays.asList(key.wire(), value.wire()),
                Shaped.of("tuple", List.of(key.shaped(), value.shaped())),
                asItIsIf(key.isPlain() && value.isPlain()));
    }

    private View fields(Object value, int depth) throws IllegalAccessException {
        Map<String, Object> wire = Json.object();
        List<String> names = new ArrayList<>();
        List<Object> components = new ArrayList<>();
        for (Field field : Digest.fieldsOf(value.getClass())) {
            View component = read(field.get(value), depth + 1);
            wire.put(field.getName(), component.wire());
            names.add(field.getName());
            components.add(component.shaped());
        }

        String type = value.getClass().getSimpleName();
        Map<String, Object> shaped = Shaped.of("record", type, components);
        shaped.put("fields", names);
        return new View(Json.object("fields", wire), shaped, null);
    }

    private static Iterator<?> iteratorOf(Object value) {
        if (!value.getClass().isArray()) {
            return Values.iteratorOf(value);
        }
        IntStream indices = IntStream.range(0, Array.getLength(value));
        return indices.mapToObj(index -> Array.get(value, index)).iterator();
    }

    private static boolean isOrdered(Object value) {
        if (value instanceof Map) {
            return false;
        }
        return !(value instanceof Collection) || value instanceof List || value instanceof Queue;
    }

    /** The view of an array, a map, or anything else that is iterated. */
    private View items(Object value, int depth) throws IllegalAccessException {
        Iterator<?> iterator = iteratorOf(value);
        boolean isMap = value instanceof Map;
        List<View> items = new ArrayList<>();
        while (items.size() < MOST_ITEMS && iterator.hasNext()) {
            Object item = iterator.next();
            items.add(isMap ? pair((Map.Entry<?, ?>) item, depth) : read(item, depth + 1));
        }
        boolean hasMore = items.size() == MOST_ITEMS && iterator.hasNext();

        boolean isOrdered = isOrdered(value);
        if (!isOrdered) {
            items.sort(Comparator.comparing(item -> new Json(item.wire()).toString()));
        }
        List<Object> wire = items.stream().map(View::wire).toList();
        Map<String, Object> shaped = shapedItems(value, items);
        if (hasMore) {
            shaped.put("more", true);
            return new View(Json.object("many", wire), shaped, null);
        }

        String reader = items.stream().allMatch(View::isPlain) ? readerOfItems(value) : null;
        return new View(
                isOrdered ? wire : Json.object(isMap ? "map" : "set", wire), shaped, reader);
    }

    private Map<String, Object> shapedItems(Object value, List<View> items) {
        List<Map<String, Object>> shaped = items.stream().map(View::shaped).toList();
        if (value instanceof Map) {
            List<Object> pairs = shaped.stream().map(tuple -> tuple.get("value")).toList();
            return Shaped.of("map", spelling.name(HashMap.class), pairs);
        }
        return isOrdered(value)
                ? Shaped.of("list", shaped)
                : Shaped.of("set", spelling.name(HashSet.class), shaped);
    }

    private String readerOfItems(Object value) {
        // The JDK's lists, sets and maps are equal by their items. The program's may not be.
        if (Library.has(value.getClass())
                && (value instanceof Map || value instanceof List || value instanceof Set)) {
            return View.AS_IT_IS;
        }
        if (value instanceof Map) {
            String asMap = spelling.castTemplate(Map.class, "%s");
            return "new " + spelling.name(HashMap.class) + "(" + asMap + ")";
        }
        return isOrdered(value)
                ? "itemsOf(%s)"
                : "new " + spelling.name(HashSet.class) + "(itemsOf(%s))";
    }
}
