package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;

/** Builds the arguments of an explored call, each with source that builds the same. */
record Arguments(Catalog catalog, Spelling spelling, Slots slots) {
    /** What a collection or a map is built as: the first of these that fits. */
    static final List<Class<?>> CONTAINERS =
            List.of(
                    ArrayList.class,
                    LinkedList.class,
                    ArrayDeque.class,
                    Vector.class,
                    LinkedHashSet.class,
                    TreeSet.class,
                    LinkedHashMap.class,
                    TreeMap.class,
                    ConcurrentHashMap.class);

    /**
     * The compiler takes the source to have the class {@code declared}, which is null for {@code
     * null}.
     */
    record Argument(Object value, String source, Class<?> declared) {}

    /** Null if nothing fits. */
    static Class<?> container(Class<?> wanted, Class<?> family) {
        for (Class<?> each : CONTAINERS) {
            if (wanted.isAssignableFrom(each) && family.isAssignableFrom(each)) {
                return each;
            }
        }
        return null;
    }

    /** Throws if the value does not fit the type. */
    Argument build(Json wire, JavaType type) throws ReflectiveOperationException {
        Argument argument = any(wire, type);
        Values.fit(
                argument.value() == null
                        ? !type.raw().isPrimitive()
                        : JavaType.boxed(type.raw()).isInstance(argument.value()));
        return argument;
    }

    private Argument any(Json wire, JavaType type) throws ReflectiveOperationException {
        Class<?> raw = type.raw();
        if (raw == Optional.class) {
            Argument item = build(wire, type.argument(0));
            String source = wire.isNull() ? ".empty()" : ".of(" + item.source() + ")";
            return new Argument(
                    Optional.ofNullable(item.value()),
                    spelling.cast(raw, spelling.name(raw) + source),
                    raw);
        } else if (wire.has("slot")) {
            return slots.get(wire.get("slot").number());
        } else if (wire.has("constant")) {
            List<Json> place = wire.get("constant").items();
            Catalog.Entry entry = catalog.types.get(place.get(0).number());
            Constants.Constant constant = entry.constants().get(place.get(1).number());
            // Each mention of a lambda is another object, so as an item it would be equal here and
            // not in a test.
            Values.fit(constant.holder() instanceof Field || raw.isInterface());
            return new Argument(constant.value(), constant.source(), entry.type());
        } else if (wire.has("map")) {
            return map(wire.get("map").items(), type);
        }
        for (String key : List.of("list", "set", "tuple")) {
            if (wire.has(key)) {
                return items(
                        wire.get(key).items(), type, "set".equals(key) ? Set.class : List.class);
            }
        }
        if (wire.has("bytes")) {
            // As an item of any type, an array would be equal to nothing but itself.
            Values.fit(raw == byte[].class);
            List<Json> bytes = new ArrayList<>();
            for (byte each : wire.text("bytes").getBytes(StandardCharsets.UTF_8)) {
                bytes.add(new Json((long) each));
            }
            return items(bytes, type, List.class);
        }
        Object value = scalar(wire, JavaType.boxed(raw));
        return new Argument(
                value,
                spelling.literal(value),
                value == null ? null : JavaType.unboxed(value.getClass()));
    }

    private static Object scalar(Json wire, Class<?> type) {
        boolean isNumeric = Numbers.FOR_INTEGERS.contains(type);
        if (wire.has("float")) {
            String text = wire.get("float").value().toString();
            return type == BigDecimal.class
                    ? new BigDecimal(text)
                    : type == Float.class
                            ? (Object) Float.valueOf(text)
                            : (Object) Double.valueOf(text);
        } else if (wire.value() instanceof Long number) {
            Class<?> plainest = number == number.intValue() ? Integer.class : Long.class;
            return Numbers.convert(BigDecimal.valueOf(number), isNumeric ? type : plainest);
        } else if (wire.value() instanceof String text) {
            // Literals are interned, which a program that compares with == can tell.
            return type == Character.class && text.length() == 1
                    ? (Object) text.charAt(0)
                    : text.intern();
        }
        Values.fit(wire.isNull() || wire.value() instanceof Boolean);
        return wire.value();
    }

    private Argument items(List<Json> wire, JavaType type, Class<?> family)
            throws ReflectiveOperationException {
        Class<?> raw = type.raw();
        if (raw == Map.Entry.class) {
            Argument key = build(wire.get(0), type.argument(0));
            Argument value = build(wire.get(1), type.argument(1));
            String source = spelling.entry(key.source() + ", " + value.source());
            return new Argument(
                    new AbstractMap.SimpleEntry<>(key.value(), value.value()),
                    source,
                    AbstractMap.SimpleEntry.class);
        }
        List<Object> values = new ArrayList<>();
        List<String> sources = new ArrayList<>();
        for (Json each : wire) {
            Argument item = build(each, type.argument(0));
            values.add(item.value());
            boolean fits =
                    !raw.isArray()
                            || item.declared() == null
                            || JavaType.boxed(raw.getComponentType())
                                    .isAssignableFrom(JavaType.boxed(item.declared()));
            sources.add(
                    fits ? item.source() : spelling.cast(raw.getComponentType(), item.source()));
        }
        if (raw.isArray()) {
            Object array = Array.newInstance(raw.getComponentType(), values.size());
            for (int at = 0; at < values.size(); at++) {
                Array.set(array, at, values.get(at));
            }
            return new Argument(
                    array,
                    "new " + spelling.name(raw) + " {" + String.join(", ", sources) + "}",
                    raw);
        } else if (raw == Iterator.class) {
            return new Argument(
                    values.iterator(),
                    spelling.collection(ArrayList.class, sources) + ".iterator()",
                    raw);
        }
        Class<?> chosen =
                container(raw, container(raw, family) == null ? Collection.class : family);
        Values.fit(chosen != null);
        Object built =
                sources.isEmpty()
                        ? chosen.getConstructor().newInstance()
                        : chosen.getConstructor(Collection.class).newInstance(values);
        return new Argument(slots.invented(built), spelling.collection(chosen, sources), chosen);
    }

    private Argument map(List<Json> wire, JavaType type) throws ReflectiveOperationException {
        Class<?> chosen = container(type.raw(), Map.class);
        Values.fit(chosen != null);
        @SuppressWarnings("unchecked")
        Map<Object, Object> built = (Map<Object, Object>) chosen.getConstructor().newInstance();
        List<String> pairs = new ArrayList<>();
        for (Json pair : wire) {
            Argument key = build(pair.items().get(0), type.argument(0));
            Argument value = build(pair.items().get(1), type.argument(1));
            built.put(key.value(), value.value());
            pairs.add(key.source() + ", " + value.source());
        }
        return new Argument(slots.invented(built), spelling.map(chosen, pairs), chosen);
    }
}
