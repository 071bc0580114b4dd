package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Enumeration;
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
import java.util.stream.BaseStream;
import java.util.stream.IntStream;

/**
 * What the result of an explored call looks like: on the wire, to people, and to a test.
 *
 * @param literal source that equals what {@code reader} makes of the result, or null if none is
 *     sure to
 * @param reader source in which {@code $} stands for the result
 */
record View(Object wire, String text, String literal, String reader) {
    private static final int MOST_ITEMS = 100;
    private static final int MOST_PARTS = 2000;
    private static final int LONGEST_TEXT = 1000;
    private static final int DEEPEST = 4;
    private static final long LARGEST_EXACT = 1L << 53;

    /** Is it read by iterating, which may run the program's code and so throw? */
    static boolean isIterated(Object value) {
        return value instanceof Iterable || value instanceof Map || isUsedUp(value);
    }

    private static boolean isUsedUp(Object value) {
        return value instanceof Iterator
                || value instanceof Enumeration
                || value instanceof BaseStream;
    }

    /** Reads one result. */
    static final class Reader {
        private final Spelling spelling;
        private final Predicate<Object> isOpaque;
        private int parts;

        /** An opaque object is one that only its own methods should be asked about. */
        Reader(Spelling spelling, Predicate<Object> isOpaque) {
            this.spelling = spelling;
            this.isOpaque = isOpaque;
        }

        View read(Object value, int depth) throws IllegalAccessException {
            parts++;
            if (value == null || value instanceof Boolean) {
                return plain(value, value);
            } else if (value instanceof String || value instanceof Character) {
                return text(value.toString(), value, "$");
            } else if (isOpaque.test(value)
                    || depth > DEEPEST
                    || parts > MOST_PARTS
                    || Digest.isHuge(value)) {
                return opaque(value);
            } else if (value instanceof Enum<?> member) {
                return new View(member.name(), member.name(), spelling.literal(value), "$");
            } else if (value instanceof Number number
                    && Numbers.FOR_INTEGERS.contains(value.getClass())) {
                return plain(number(number), value);
            } else if (Library.isValue(value.getClass())) {
                return text(
                        value.toString(),
                        value.toString(),
                        spelling.name(String.class) + ".valueOf($)");
            } else if (value instanceof Optional
                    || value instanceof OptionalInt
                    || value instanceof OptionalLong
                    || value instanceof OptionalDouble) {
                return optional(value, depth);
            } else if (value instanceof Map.Entry<?, ?> entry) {
                View pair = pair(entry, depth);
                boolean isSure = pair.literal != null && Library.has(value.getClass());
                return new View(
                        pair.wire, pair.text, isSure ? spelling.entry(pair.literal) : null, "$");
            } else if (value.getClass().isArray() || isIterated(value)) {
                // An iterator that something else holds is not ours to use up.
                return depth > 0 && isUsedUp(value) ? opaque(value) : items(value, depth);
            }
            return value.getClass().isRecord() ? fields(value, depth) : opaque(value);
        }

        private static Object number(Number number) {
            boolean isExact =
                    Numbers.isInteger(number.getClass())
                            && new BigDecimal(number.toString())
                                            .abs()
                                            .compareTo(BigDecimal.valueOf(LARGEST_EXACT))
                                    <= 0;
            return isExact ? (Object) number.longValue() : Json.object("number", number.toString());
        }

        private View plain(Object wire, Object value) {
            boolean isBig = value instanceof BigInteger || value instanceof BigDecimal;
            String literal = spelling.literal(value);
            return new View(wire, isBig ? value.toString() : literal, literal, "$");
        }

        private static View opaque(Object value) {
            Class<?> type = value.getClass();
            String name =
                    type.getCanonicalName() == null || type.isSynthetic()
                            ? "object"
                            : type.getSimpleName();
            return new View(Json.object("object", true), "<" + name + ">", null, "$");
        }

        private View text(String text, Object value, String reader) {
            boolean isLong = text.length() > LONGEST_TEXT;
            String start = isLong ? text.substring(0, LONGEST_TEXT) : text;
            String steady = Exceptions.steady(start);
            String wire = Exceptions.wellFormed(steady);
            return new View(
                    isLong ? Json.object("many", List.of(wire)) : wire,
                    Spelling.quoted(steady, value instanceof Character ? '\'' : '"'),
                    isLong || !steady.equals(text) ? null : spelling.literal(value),
                    reader);
        }

        private View optional(Object value, int depth) throws IllegalAccessException {
            String name = value.getClass().getSimpleName();
            Object content = Values.content(value);
            if (content == null) {
                return new View(
                        List.of(),
                        name + ".empty",
                        spelling.name(value.getClass()) + ".empty()",
                        "$");
            }
            View item = read(content, depth + 1);
            String literal =
                    item.isPlain()
                            ? spelling.name(value.getClass()) + ".of(" + item.literal + ")"
                            : null;
            return new View(List.of(item.wire), name + "[" + item.text + "]", literal, "$");
        }

        private View pair(Map.Entry<?, ?> entry, int depth) throws IllegalAccessException {
            View key = read(entry.getKey(), depth + 1);
            View value = read(entry.getValue(), depth + 1);
            String literal =
                    key.isPlain() && value.isPlain() ? key.literal + ", " + value.literal : null;
            return new View(
                    Arrays.asList(key.wire, value.wire), key.text + "=" + value.text, literal, "$");
        }

        private View fields(Object value, int depth) throws IllegalAccessException {
            Map<String, Object> wire = Json.object();
            List<String> texts = new ArrayList<>();
            for (Field field : Digest.fieldsOf(value.getClass())) {
                View part = read(field.get(value), depth + 1);
                wire.put(field.getName(), part.wire);
                texts.add(field.getName() + "=" + part.text);
            }
            return new View(
                    Json.object("fields", wire),
                    value.getClass().getSimpleName() + texts,
                    null,
                    "$");
        }

        private View items(Object value, int depth) throws IllegalAccessException {
            Iterator<?> iterator =
                    value.getClass().isArray()
                            ? IntStream.range(0, Array.getLength(value))
                                    .mapToObj(at -> Array.get(value, at))
                                    .iterator()
                            : Values.iteratorOf(value);
            boolean isMap = value instanceof Map;
            List<View> items = new ArrayList<>();
            while (items.size() < MOST_ITEMS && iterator.hasNext()) {
                Object item = iterator.next();
                items.add(isMap ? pair((Map.Entry<?, ?>) item, depth) : read(item, depth + 1));
            }
            boolean isMany = items.size() == MOST_ITEMS && iterator.hasNext();
            boolean isOrdered =
                    !isMap
                            && (!(value instanceof Collection)
                                    || value instanceof List
                                    || value instanceof Queue);
            if (!isOrdered) {
                items.sort(Comparator.comparing(each -> new Json(each.wire).toString()));
            }
            List<Object> wire = new ArrayList<>();
            items.forEach(each -> wire.add(each.wire));
            String text =
                    String.join(", ", items.stream().map(View::text).toList())
                            + (isMany ? ", ..." : "");
            text = isOrdered ? "[" + text + "]" : "{" + text + "}";
            if (isMany) {
                return new View(Json.object("many", wire), text, null, "$");
            }
            List<String> literals =
                    items.stream().allMatch(View::isPlain)
                            ? items.stream().map(View::literal).toList()
                            : null;
            // The JDK's lists, sets and maps are equal by their items. The program's may not be.
            boolean isComparable =
                    Library.has(value.getClass())
                            && (isMap || value instanceof List || value instanceof Set);
            if (isOrdered) {
                return new View(
                        wire,
                        text,
                        literals == null ? null : spelling.list(literals),
                        isComparable ? "$" : "itemsOf($)");
            } else if (isMap) {
                String literal = literals == null ? null : spelling.map(HashMap.class, literals);
                String copied =
                        "new "
                                + spelling.name(HashMap.class)
                                + "("
                                + spelling.cast(Map.class, "$")
                                + ")";
                return new View(
                        Json.object("map", wire), text, literal, isComparable ? "$" : copied);
            }
            String literal = literals == null ? null : spelling.collection(HashSet.class, literals);
            String copied = "new " + spelling.name(HashSet.class) + "(itemsOf($))";
            return new View(Json.object("set", wire), text, literal, isComparable ? "$" : copied);
        }
    }

    /** Does its literal equal the value itself, as that of an item must? */
    private boolean isPlain() {
        return literal != null && "$".equals(reader);
    }
}
