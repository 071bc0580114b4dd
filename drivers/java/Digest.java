package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.regex.Pattern;

/**
 * Sums up all that an object holds, to tell whether a call has led to a new state.
 *
 * <p>The program's objects are read field by field. The JDK's are closed, and opening them would
 * let the program do what it cannot do in a test. So they are read through their own methods, which
 * also hides their spare capacity. An object with a part that cannot be read at all is
 * <em>hidden</em>, and has no digest.
 */
final class Digest {
    /** An object with more is large, and is not explored further, since each call reads it all. */
    private static final int MOST_PARTS = 2000;

    private static final int CHARACTERS_PER_PART = 16;

    // These mark the structure, so that different objects do not give the same run of numbers.
    private static final int END_OF_TEXT = -1;
    private static final int NOTHING = -2;
    private static final int END_OF_ITEMS = -3;

    /** Fields that change when nothing that a caller can see does. */
    private static final Pattern BOOKKEEPING =
            Pattern.compile(
                    "(?i)_?(cached)?hash(code)?(cache)?|.*mod(ification)?_?count|modifications");

    private static final Map<Class<?>, List<Field>> FIELDS = new HashMap<>();

    /** The multiplier of Fibonacci hashing, which spreads each bit over the higher ones. */
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    /** Each object by when it was met, so that sharing and cycles show. */
    private final Map<Object, Integer> seen = new IdentityHashMap<>();

    private final Collaborators collaborators;
    private long sum;
    private int parts;
    private boolean isHidden;
    private boolean hasNan;

    private Digest(Collaborators collaborators) {
        this.collaborators = collaborators;
    }

    /** An item of {@code states} in the answer to {@code play}. A heavy object counts as large. */
    static Object stateOf(Object value, boolean isHeavy, Collaborators collaborators) {
        Digest digest = new Digest(collaborators);
        try {
            digest.walk(value);
        } catch (IllegalAccessException
                | RuntimeException
                | LinkageError
                | VirtualMachineError error) {
            // A view of a collection that has changed since, for one, cannot be iterated.
            digest.isHidden = true;
        }

        boolean isLarge = isHeavy || digest.parts > MOST_PARTS;
        String text = digest.isHidden || isLarge ? null : Long.toHexString(digest.sum);
        return Json.object("digest", text, "nan", digest.hasNan, "large", isLarge);
    }

    /** Would it take long just to print? */
    static boolean isHuge(Object value) {
        if (value instanceof BigDecimal number) {
            return Math.abs((long) number.scale()) > MOST_PARTS || isHuge(number.unscaledValue());
        }
        return value instanceof BigInteger number && number.bitLength() > MOST_PARTS
                || value instanceof BitSet bits && bits.length() > MOST_PARTS * Long.SIZE;
    }

    /** The fields that hold the state of a class and its ancestors, up to the JDK's. */
    static List<Field> fieldsOf(Class<?> type) {
        return FIELDS.computeIfAbsent(type, Digest::findFields);
    }

    private static List<Field> findFields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> base = type; !Library.has(base); base = base.getSuperclass()) {
            for (Field field : base.getDeclaredFields()) {
                boolean isStatic = Modifier.isStatic(field.getModifiers());
                if (!isStatic && !isBookkeeping(field) && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
        }
        return fields;
    }

    private static boolean isBookkeeping(Field field) {
        return !Modifier.isFinal(field.getModifiers())
                && Numbers.isInteger(field.getType())
                && BOOKKEEPING.matcher(field.getName()).matches();
    }

    private void add(CharSequence text) {
        parts += text.length() / CHARACTERS_PER_PART;
        for (int index = 0; index < text.length() && parts <= MOST_PARTS; index++) {
            add(text.charAt(index));
        }
        add(END_OF_TEXT);
    }

    private void add(long number) {
        sum = Long.rotateLeft((sum ^ number) * MULTIPLIER, 29) + 1;
    }

    private static boolean isNan(Object value) {
        return value instanceof Double wide && wide.isNaN()
                || value instanceof Float narrow && narrow.isNaN();
    }

    /** Does its {@code toString} show all that it holds, and run none of the program's code? */
    private static boolean isKnownByText(Object value) {
        Class<?> type = value.getClass();
        if (JavaType.unboxed(type).isPrimitive() || value instanceof Class) {
            return true;
        }
        return Library.has(type) && (value instanceof Number || Library.isValue(type));
    }

    private void walk(Object value) throws IllegalAccessException {
        parts += isHuge(value) ? MOST_PARTS : 1;
        if (value == null || parts > MOST_PARTS) {
            add(NOTHING);
            return;
        }

        Class<?> type = value.getClass();
        // The name of a lambda's class has an address in it.
        add(type.isHidden() || Proxy.isProxyClass(type) ? 0 : type.getName().hashCode());
        hasNan |= isNan(value);

        if (value instanceof Enum<?> member) {
            add(member.ordinal());
        } else if (value instanceof CharSequence text && Library.has(type)) {
            add(text);
        } else if (isKnownByText(value)) {
            add(value.toString());
        } else if (Proxy.isProxyClass(type)
                && Proxy.getInvocationHandler(value) instanceof Constants.Lambda lambda) {
            add(lambda.source());
        } else if (seen.containsKey(value)) {
            add(seen.get(value));
        } else {
            seen.put(value, seen.size());
            walkInside(value);
        }
    }

    private void walkInside(Object value) throws IllegalAccessException {
        if (value.getClass().isArray()) {
            int length = Array.getLength(value);
            add(length);
            for (int index = 0; index < length && parts <= MOST_PARTS; index++) {
                walk(Array.get(value, index));
            }
            return;
        }

        for (Field field : fieldsOf(value.getClass())) {
            walk(field.get(value));
        }
        // The JDK's part is read through methods, which a collaborator may override.
        if (!collaborators.contains(value)) {
            walkInherited(value);
        }
    }

    /** Adds what an object holds in the part of it that is the JDK's. */
    private void walkInherited(Object value) throws IllegalAccessException {
        Class<?> base = value.getClass();
        while (!Library.has(base)) {
            base = base.getSuperclass();
        }
        // An abstract class such as `AbstractList` leaves the state to its subclass.
        boolean isSkeleton = Modifier.isAbstract(base.getModifiers()) && base != value.getClass();
        if (isSkeleton || base == Object.class) {
            return;
        }

        Collection<?> contents = contents(value);
        if (contents == null) {
            isHidden |= hasInstanceFields(base);
            return;
        }

        walk(comparatorOf(value));
        for (var items = contents.iterator(); parts <= MOST_PARTS && items.hasNext(); ) {
            Object item = items.next();
            if (value instanceof Map) {
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) item;
                walk(entry.getKey());
                walk(entry.getValue());
            } else {
                walk(item);
            }
        }
        add(END_OF_ITEMS);
    }

    private static boolean hasInstanceFields(Class<?> type) {
        return Accessors.lineage(type).stream()
                .flatMap(ancestor -> Arrays.stream(ancestor.getDeclaredFields()))
                .anyMatch(field -> !Modifier.isStatic(field.getModifiers()));
    }

    /** Null for a container that has none. */
    private static Object comparatorOf(Object value) {
        if (value instanceof SortedMap<?, ?> map) {
            return map.comparator();
        } else if (value instanceof SortedSet<?> set) {
            return set.comparator();
        }
        return value instanceof PriorityQueue<?> queue ? queue.comparator() : null;
    }

    /** What one of the JDK's objects holds, or null if that cannot be seen. */
    private static Collection<?> contents(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet();
        } else if (value instanceof Collection<?> items) {
            return items;
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        } else if (value instanceof Optional<?> optional) {
            return optional.stream().toList();
        } else if (value instanceof AtomicReference<?> reference) {
            return Arrays.asList(new Object[] {reference.get()});
        } else if (value instanceof Date date) {
            return List.of(date.getTime());
        }
        return value instanceof Lock || value instanceof ReadWriteLock ? List.of() : null;
    }
}
