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
 * also hides their spare capacity.
 */
final class Digest {
    private static final int MOST_PARTS = 2000;

    /** Fields that change when nothing that a caller can see does. */
    private static final Pattern BOOKKEEPING =
            Pattern.compile(
                    "(?i)_?(cached)?hash(code)?(cache)?|.*mod(ification)?_?count|modifications");

    private static final Map<Class<?>, List<Field>> FIELDS = new HashMap<>();
    private static final long PRIME = 0x9E3779B97F4A7C15L;

    private final Map<Object, Integer> seen = new IdentityHashMap<>();
    private final Collaborators collaborators;
    private long sum;
    private int parts;
    private boolean isHidden;
    private boolean hasNan;

    private Digest(Collaborators collaborators) {
        this.collaborators = collaborators;
    }

    /** The state of the protocol. */
    static Object of(Object value, boolean isHeavy, Collaborators collaborators) {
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

    /** The instance fields of a class and its ancestors, up to the JDK's. */
    static List<Field> fieldsOf(Class<?> type) {
        return FIELDS.computeIfAbsent(
                type,
                key -> {
                    List<Field> fields = new ArrayList<>();
                    for (Class<?> each = key; !Library.has(each); each = each.getSuperclass()) {
                        for (Field field : each.getDeclaredFields()) {
                            boolean isBookkeeping =
                                    !Modifier.isFinal(field.getModifiers())
                                            && Numbers.isInteger(field.getType())
                                            && BOOKKEEPING.matcher(field.getName()).matches();
                            if (!Modifier.isStatic(field.getModifiers())
                                    && !isBookkeeping
                                    && field.trySetAccessible()) {
                                fields.add(field);
                            }
                        }
                    }
                    return fields;
                });
    }

    private void add(CharSequence text) {
        parts += text.length() / Long.SIZE / 2;
        for (int at = 0; at < text.length() && parts <= MOST_PARTS; at++) {
            add(text.charAt(at));
        }
        add(-1);
    }

    private void add(long part) {
        sum = Long.rotateLeft((sum ^ part) * PRIME, 29) + 1;
    }

    private void walk(Object value) throws IllegalAccessException {
        parts += isHuge(value) ? MOST_PARTS : 1;
        if (value == null || parts > MOST_PARTS) {
            add(-2);
            return;
        }
        Class<?> type = value.getClass();
        // The name of a lambda's class has an address in it.
        add(type.isHidden() || Proxy.isProxyClass(type) ? 0 : type.getName().hashCode());
        hasNan |=
                value instanceof Double wide && wide.isNaN()
                        || value instanceof Float narrow && narrow.isNaN();
        if (value instanceof Enum<?> member) {
            add(member.ordinal());
        } else if (value instanceof CharSequence text && Library.has(type)) {
            add(text);
        } else if (JavaType.unboxed(type).isPrimitive()
                || value instanceof Class
                || Library.has(type) && (value instanceof Number || Library.isValue(type))) {
            add(value.toString());
        } else if (Proxy.isProxyClass(type)
                && Proxy.getInvocationHandler(value) instanceof Constants.Lambda lambda) {
            add(lambda.source());
        } else if (seen.putIfAbsent(value, seen.size()) != null) {
            add(seen.get(value));
        } else if (type.isArray()) {
            int length = Array.getLength(value);
            add(length);
            for (int at = 0; at < length && parts <= MOST_PARTS; at++) {
                walk(Array.get(value, at));
            }
        } else {
            for (Field field : fieldsOf(type)) {
                walk(field.get(value));
            }
            // The JDK's part is read through methods, which a collaborator may override.
            if (!collaborators.contains(value)) {
                inherited(value);
            }
        }
    }

    /** What an object holds in the part of it that is the JDK's. */
    private void inherited(Object value) throws IllegalAccessException {
        Class<?> base = value.getClass();
        while (!Library.has(base)) {
            base = base.getSuperclass();
        }
        if (Modifier.isAbstract(base.getModifiers()) && base != value.getClass()
                || base == Object.class) {
            return;
        }
        Collection<?> contents = contents(value);
        if (contents == null) {
            isHidden |=
                    Accessors.lineage(base).stream()
                            .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                            .anyMatch(each -> !Modifier.isStatic(each.getModifiers()));
            return;
        }
        walk(order(value));
        for (var items = contents.iterator(); parts <= MOST_PARTS && items.hasNext(); ) {
            Object item = items.next();
            if (value instanceof Map) {
                walk(((Map.Entry<?, ?>) item).getKey());
                walk(((Map.Entry<?, ?>) item).getValue());
            } else {
                walk(item);
            }
        }
        add(-3);
    }

    private static Object order(Object value) {
        if (value instanceof SortedMap<?, ?> map) {
            return map.comparator();
        }
        return value instanceof SortedSet<?> set
                ? set.comparator()
                : value instanceof PriorityQueue<?> queue ? queue.comparator() : null;
    }

    /** Null if they cannot be seen. */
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
