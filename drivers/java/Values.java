package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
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
 * Reads what a program returns, by what a value is and not by its declared type.
 *
 * <p>Exported tests get a copy of each member that they use, so that they judge as the driver does.
 * The exporter cuts this class at each blank line that is followed by a member.
 */
public final class Values {
    /**
     * The most items that are read from a result, so that an endless one cannot fill the memory.
     */
    static final int MOST_ITEMS = 100_000;

    /** Thrown for a result that does not have the form that is expected of it. */
    static final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private Values() {}

    /** Rejects the result that is being read, unless a condition holds. */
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

    /** A name without its case and separators. */
    static String folded(String name) {
        return name.replace("-", "").replace("_", "").replace(" ", "").toLowerCase(Locale.ROOT);
    }

    /** What an optional holds, or null if it is empty. Any other value stays as it is. */
    static Object content(Object value) {
        if (value instanceof OptionalInt optional) {
            return optional.isPresent() ? optional.getAsInt() : null;
        } else if (value instanceof OptionalLong optional) {
            return optional.isPresent() ? optional.getAsLong() : null;
        } else if (value instanceof OptionalDouble optional) {
            return optional.isPresent() ? optional.getAsDouble() : null;
        }
        return value instanceof Optional<?> optional ? optional.orElse(null) : value;
    }

    /** A finite number of any type as a decimal, or else null. */
    static BigDecimal exact(Object value) {
        try {
            return value instanceof Number ? new BigDecimal(value.toString()) : null;
        } catch (NumberFormatException error) {
            return null;
        }
    }

    /** Whether two values are equal. Numbers are compared by value, whatever their types. */
    static boolean areEqual(Object left, Object right) {
        BigDecimal leftNumber = exact(left);
        BigDecimal rightNumber = leftNumber == null ? null : exact(right);
        if (rightNumber != null) {
            return leftNumber.compareTo(rightNumber) == 0;
        }
        return Objects.deepEquals(left, right);
    }

    static String textOf(Object value) {
        fit(value instanceof CharSequence || value instanceof Character || value instanceof char[]);
        return value instanceof char[] letters ? new String(letters) : value.toString();
    }

    /** A character may come as its code point. */
    static String characterOf(Object value) {
        if (value instanceof Integer code && Character.isValidCodePoint(code)) {
            return Character.toString(code);
        }
        return textOf(value);
    }

    static String nameOf(Object value) {
        return value instanceof Enum<?> member ? member.name() : textOf(value);
    }

    /** An iterator over anything that has items, other than an array. A map gives its entries. */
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

    static void addWithinLimit(List<Object> items, Object item) {
        items.add(item);
        fit(items.size() <= MOST_ITEMS);
    }

    static List<Object> itemsOf(Object value) {
        List<Object> items = new ArrayList<>();
        if (value != null && value.getClass().isArray()) {
            for (int index = 0; index < Array.getLength(value); index++) {
                addWithinLimit(items, Array.get(value, index));
            }
            return items;
        }

        Iterator<?> iterator = iteratorOf(value);
        while (iterator.hasNext()) {
            addWithinLimit(items, iterator.next());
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
                addWithinLimit(items, entry.getKey());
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
            for (String field : fields) {
                parts.add(map.get(field));
            }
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
     * An exception for a stub to throw. Its constructor gets the message for any string, and a
     * default for any other parameter.
     */
    static Throwable exceptionOf(Class<?> type, String message)
            throws ReflectiveOperationException {
        Constructor<?> constructor = simplestConstructor(type);
        Object[] arguments =
                Arrays.stream(constructor.getParameterTypes())
                        .map(parameter -> parameter == String.class ? message : blank(parameter))
                        .toArray();
        return (Throwable) constructor.newInstance(arguments);
    }

    /** The constructor that takes just a string, or else the one with the fewest parameters. */
    static Constructor<?> simplestConstructor(Class<?> type) throws InstantiationException {
        Constructor<?> shortest = null;
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            if (Modifier.isPrivate(constructor.getModifiers()) || !constructor.trySetAccessible()) {
                continue;
            }
            Class<?>[] parameters = constructor.getParameterTypes();
            if (parameters.length == 1 && parameters[0] == String.class) {
                return constructor;
            }
            if (shortest == null || parameters.length < shortest.getParameterCount()) {
                shortest = constructor;
            }
        }

        if (shortest == null) {
            throw new InstantiationException(type.getName());
        }
        return shortest;
    }
}
