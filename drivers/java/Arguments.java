package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigDecimal;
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

/**
 * Builds the arguments of an explored call from shaped values, as the types of its parameters ask.
 * Each comes with a description of what was built, so that a test can build the same.
 */
record Arguments(Catalog catalog, Spelling spelling, Results results) {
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
     * An argument.
     *
     * @param shaped its description, with the classes that were chosen
     * @param declared the class that the compiler would give its source, or null for {@code null}
     */
    record Built(Object value, Map<String, Object> shaped, Class<?> declared) {
        /** Its description, for source that casts it to a class. */
        Map<String, Object> castTo(String className) {
            Map<String, Object> cast = new LinkedHashMap<>(shaped);
            cast.put("cast", className);
            return cast;
        }
    }

    /** The first of the containers that is of both types, or null. */
    static Class<?> container(Class<?> wanted, Class<?> family) {
        for (Class<?> candidate : CONTAINERS) {
            if (wanted.isAssignableFrom(candidate) && family.isAssignableFrom(candidate)) {
                return candidate;
            }
        }
        return null;
    }

    /** Throws if the value does not fit the type. */
    Built build(Json wire, JavaType type) throws ReflectiveOperationException {
        Built built = type.raw() == Optional.class ? optional(wire, type) : byShape(wire, type);
        if (built.value() == null) {
            Values.fit(!type.raw().isPrimitive());
        } else {
            Values.fit(JavaType.boxed(type.raw()).isInstance(built.value()));
        }
        return built;
    }

    private Built byShape(Json wire, JavaType type) throws ReflectiveOperationException {
        Class<?> boxed = JavaType.boxed(type.raw());
        if (!wire.has("shape")) {
            return scalar(bare(wire.value(), boxed));
        }

        Json content = wire.get("value");
        return switch (wire.text("shape")) {
            case "object" -> results.get(content.number());
            case "constant" -> constant(content.items(), type);
            case "decimal" -> scalar(decimal(new BigDecimal(content.text()), boxed));
            case "bytes" -> bytes(content.items(), type);
            case "list", "tuple" -> sequence(content.items(), type, List.class);
            case "set" -> sequence(content.items(), type, Set.class);
            case "map" -> map(content.items(), type);
            default -> throw new Values.Unfit();
        };
    }

    private Built scalar(Object value) {
        Class<?> declared = value == null ? null : JavaType.unboxed(value.getClass());
        return new Built(value, Shaped.ofScalar(value, spelling), declared);
    }

    /** An integer, a string, a boolean or null, which cross without their shapes. */
    private static Object bare(Object value, Class<?> wanted) {
        if (value instanceof Long number) {
            Class<?> plainest = number == number.intValue() ? Integer.class : Long.class;
            Class<?> chosen = Numbers.FOR_INTEGERS.contains(wanted) ? wanted : plainest;
            return Numbers.convert(BigDecimal.valueOf(number), chosen);
        }
        if (value instanceof String text) {
            if (wanted == Character.class && text.length() == 1) {
                return text.charAt(0);
            }
            // Literals are interned, which a program that compares with == can tell.
            return text.intern();
        }
        return value;
    }

    private static Object decimal(BigDecimal number, Class<?> wanted) {
        boolean isDecimalType = Numbers.FOR_DECIMALS.contains(wanted);
        return Numbers.convert(number, isDecimalType ? wanted : Double.class);
    }

    private Built optional(Json wire, JavaType type) throws ReflectiveOperationException {
        Built item = build(wire, type.argument(0));
        String name = spelling.name(Optional.class);
        List<Object> content = wire.isNull() ? List.of() : List.of(item.shaped());

        Map<String, Object> shaped = Shaped.of("option", name, content);
        // A raw `Optional` fits whatever the parameter's type argument is.
        shaped.put("cast", name);
        return new Built(Optional.ofNullable(item.value()), shaped, Optional.class);
    }

    private Built constant(List<Json> positions, JavaType type) throws IllegalAccessException {
        Catalog.Entry entry = catalog.types.get(positions.get(0).number());
        Constants.Constant constant = entry.constants().get(positions.get(1).number());
        // Each mention of a lambda is another object, so as an item it would be equal to itself
        // here and not in a test.
        Values.fit(constant.holder() instanceof Field || type.raw().isInterface());
        return new Built(constant.value(), Shaped.of("name", constant.source()), entry.type());
    }

    private Built bytes(List<Json> unsigned, JavaType type) throws ReflectiveOperationException {
        // As an item of any type, an array would be equal to nothing but itself.
        Values.fit(type.raw() == byte[].class);
        List<Json> signed = new ArrayList<>();
        for (Json number : unsigned) {
            signed.add(new Json((long) (byte) number.number()));
        }
        return sequence(signed, type, List.class);
    }

    /** The family is that of the collection to build, where the type leaves a choice. */
    private Built sequence(List<Json> wire, JavaType type, Class<?> family)
            throws ReflectiveOperationException {
        Class<?> raw = type.raw();
        if (raw == Map.Entry.class) {
            return entry(wire, type);
        }

        List<Built> items = new ArrayList<>();
        for (Json item : wire) {
            items.add(build(item, type.argument(0)));
        }
        if (raw.isArray()) {
            return array(items, raw);
        }

        List<Object> values = new ArrayList<>(items.stream().map(Built::value).toList());
        List<Map<String, Object>> shaped = items.stream().map(Built::shaped).toList();
        if (raw == Iterator.class) {
            return new Built(values.iterator(), Shaped.of("list", spelling.name(raw), shaped), raw);
        }

        Class<?> preferred = container(raw, family);
        Class<?> chosen = preferred == null ? container(raw, Collection.class) : preferred;
        Values.fit(chosen != null);
        // The constructor is the one that a test would call.
        Object collection =
                values.isEmpty()
                        ? chosen.getConstructor().newInstance()
                        : chosen.getConstructor(Collection.class).newInstance(values);
        results.markInvented(collection);
        return new Built(collection, Shaped.of("list", spelling.name(chosen), shaped), chosen);
    }

    private Built entry(List<Json> wire, JavaType type) throws ReflectiveOperationException {
        Built key = build(wire.get(0), type.argument(0));
        Built value = build(wire.get(1), type.argument(1));
        return new Built(
                new AbstractMap.SimpleEntry<>(key.value(), value.value()),
                Shaped.of("tuple", List.of(key.shaped(), value.shaped())),
                AbstractMap.SimpleEntry.class);
    }

    private Built array(List<Built> items, Class<?> arrayClass) {
        Class<?> component = arrayClass.getComponentType();
        Object array = Array.newInstance(component, items.size());
        List<Object> shaped = new ArrayList<>();
        for (int index = 0; index < items.size(); index++) {
            Built item = items.get(index);
            Array.set(array, index, item.value());

            boolean compiles =
                    item.declared() == null
                            || JavaType.boxed(component)
                                    .isAssignableFrom(JavaType.boxed(item.declared()));
            shaped.add(compiles ? item.shaped() : item.castTo(spelling.name(component)));
        }
        return new Built(array, Shaped.of("list", spelling.name(arrayClass), shaped), arrayClass);
    }

    private Built map(List<Json> wire, JavaType type) throws ReflectiveOperationException {
        Class<?> chosen = container(type.raw(), Map.class);
        Values.fit(chosen != null);
        @SuppressWarnings("unchecked")
        Map<Object, Object> map = (Map<Object, Object>) chosen.getConstructor().newInstance();

        List<Object> shaped = new ArrayList<>();
        for (Json pair : wire) {
            Built key = build(pair.items().get(0), type.argument(0));
            Built value = build(pair.items().get(1), type.argument(1));
            map.put(key.value(), value.value());
            shaped.add(List.of(key.shaped(), value.shaped()));
        }
        results.markInvented(map);
        return new Built(map, Shaped.of("map", spelling.name(chosen), shaped), chosen);
    }
}
