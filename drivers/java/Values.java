package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;

/**
 * Reads what a program returns, by what a value is and not by its declared type. Exported tests get
 * a copy of each member that they use, so that they judge as the driver does.
 */
public final class Values {
    static final int MOST_ITEMS = 100_000;

    /** A result does not have its shape. */
    static final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private Values() {}

    static void fit(boolean condition) {
        if (!condition) {
            throw new Unfit();
        }
    }

    /**
     * The value of a future. If that failed, its exception is thrown as if the call had thrown it.
     */
    public static <T> T await(Future<T> future) throws Throwable {
        try {
            return future.get();
        } catch (ExecutionException error) {
            throw error.getCause() == null ? error : error.getCause();
        }
    }

    static String folded(String name) {
        return name.replace("-", "").replace("_", "").replace(" ", "").toLowerCase(Locale.ROOT);
    }

    /** What an optional holds, or null. Any other value is its own content. */
    static Object content(Object value) {
        if (value instanceof OptionalInt own) {
            return own.isPresent() ? own.getAsInt() : null;
        } else if (value instanceof OptionalLong own) {
            return own.isPresent() ? own.getAsLong() : null;
        } else if (value instanceof OptionalDouble own) {
            return own.isPresent() ? own.getAsDouble() : null;
        }
        return value instanceof Optional<?> own ? own.orElse(null) : value;
    }

    /** Null for anything but a finite number. */
    static BigDecimal exact(Object value) {
        try {
            return value instanceof Number ? new BigDecimal(value.toString()) : null;
        } catch (NumberFormatException error) {
            return null;
        }
    }

    /** Are these one value? Numbers may be boxed differently. */
    static boolean areEqual(Object one, Object other) {
        return exact(one) != null && exact(other) != null
                ? exact(one).compareTo(exact(other)) == 0
                : Objects.deepEquals(one, other);
    }

    static String textOf(Object value) {
        fit(value instanceof CharSequence || value instanceof Character || value instanceof char[]);
        return value instanceof char[] letters ? new String(letters) : value.toString();
    }

    /** A character may come as its code point. */
    static String characterOf(Object value) {
        return textOf(
                value instanceof Integer code && Character.isValidCodePoint(code)
                        ? Character.toString(code)
                        : value);
    }

    static String nameOf(Object value) {
        return value instanceof Enum<?> member ? member.name() : textOf(value);
    }

    static Iterator<?> iteratorOf(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().iterator();
        } else if (value instanceof Iterable<?> iterable) {
            return iterable.iterator();
        } else if (value instanceof BaseStream<?, ?> stream) {
            return stream.iterator();
        } else if (value instanceof Enumeration<?> enumeration) {
            return enumeration.asIterator();
        } else if (value instanceof CharSequence text) {
            return text.codePoints().mapToObj(Character::toString).iterator();
        }
        fit(value instanceof Iterator);
        return (Iterator<?>) value;
    }

    static List<Object> itemsOf(Object value) {
        List<Object> items = new ArrayList<>();
        if (value != null && value.getClass().isArray()) {
            while (items.size() < Array.getLength(value)) {
                fit(items.add(Array.get(value, items.size())) && items.size() <= MOST_ITEMS);
            }
            return items;
        }
        for (Iterator<?> iterator = iteratorOf(value); iterator.hasNext(); ) {
            fit(items.add(iterator.next()) && items.size() <= MOST_ITEMS);
        }
        return items;
    }

    /** The items of a bag, which may be a map to their counts. */
    static List<Object> elementsOf(Object bag) {
        if (!(bag instanceof Map<?, ?> map)) {
            return itemsOf(bag);
        }
        List<Object> items = new ArrayList<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            fit(entry.getValue() instanceof Number);
            for (long left = ((Number) entry.getValue()).longValue(); left > 0; left--) {
                fit(items.add(entry.getKey()) && items.size() <= MOST_ITEMS);
            }
        }
        return items;
    }

    /** The components of a tuple or record. */
    static List<Object> partsOf(Object value, List<String> fields)
            throws ReflectiveOperationException {
        fit(value != null && !(value instanceof CharSequence));
        List<Object> parts = new ArrayList<>();
        if (value instanceof Map<?, ?> map) {
            fields.forEach(field -> parts.add(map.get(field)));
        } else if (value instanceof List || value.getClass().isArray()) {
            parts.addAll(itemsOf(value));
        } else {
            List<Member> members = Accessors.accessors(value.getClass(), fields);
            fit(members != null);
            for (Member member : members) {
                parts.add(Accessors.readMember(member, value));
            }
        }
        return parts;
    }

    /** The value that a field of a type starts with. */
    static Object blank(Class<?> type) {
        return type == void.class ? null : Array.get(Array.newInstance(type, 1), 0);
    }

    /**
     * An exception for a stub to throw. Its constructor gets the message for any string, and else
     * defaults.
     */
    static Throwable exceptionOf(Class<?> type, String message)
            throws ReflectiveOperationException {
        Constructor<?> constructor =
                Arrays.stream(type.getDeclaredConstructors())
                        .filter(
                                each ->
                                        !Modifier.isPrivate(each.getModifiers())
                                                && each.trySetAccessible())
                        .min(
                                Comparator.comparing(
                                                (Constructor<?> each) ->
                                                        !Arrays.equals(
                                                                each.getParameterTypes(),
                                                                new Class<?>[] {String.class}))
                                        .thenComparing(Constructor::getParameterCount))
                        .orElseThrow(() -> new InstantiationException(type.getName()));
        return (Throwable)
                constructor.newInstance(
                        Arrays.stream(constructor.getParameterTypes())
                                .map(each -> each == String.class ? message : blank(each))
                                .toArray());
    }
}
