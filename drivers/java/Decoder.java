package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes arguments from their wire shape, which is their JSON in the protocol (see
 * docs/protocol.md).
 */
final class Decoder {
    private Decoder() {}

    /**
     * Makes a value of the shape's Java type. {@code handles} has the objects that JSON refers to.
     */
    static Object decode(TypedShape shape, Json wire, Handles handles)
            throws ReflectiveOperationException {
        Class<?> raw = shape.type().raw();
        return switch (shape.kind()) {
            case "integer" -> Numbers.convert(integer(wire), raw);
            case "decimal" -> Numbers.convert(new BigDecimal(wire.text()), raw);
            case "character" -> character(wire.text(), JavaType.boxed(raw));
            case "string" -> raw == char[].class ? wire.text().toCharArray() : wire.text();
            case "name" -> raw.isEnum() ? shape.members().get(wire.text()) : wire.text();
            case "object", "captured" -> handles.get(wire.number(), shape.type());
            case "option" -> option(parts(shape, wire, handles), raw);
            case "map" -> map(shape, wire, handles);
            case "list", "set", "bag", "tuple", "record" ->
                    assemble(shape, parts(shape, wire, handles));
            default -> wire.value();
        };
    }

    /** A large integer comes as a hexadecimal string. */
    private static BigDecimal integer(Json wire) {
        if (wire.value() instanceof String digits) {
            return new BigDecimal(new BigInteger(digits.replace("0x", ""), 16));
        }
        return BigDecimal.valueOf((Long) wire.value());
    }

    /** One code point, as a {@code char}, a string or an {@code int}. */
    private static Object character(String text, Class<?> type) {
        if (type == String.class) {
            return text;
        }
        if (type != Character.class) {
            return text.codePointAt(0);
        }
        if (text.length() > 1) {
            throw new SetUpError("`" + text + "` does not fit a char");
        }
        return text.charAt(0);
    }

    /** Decodes the items of an array. */
    private static List<Object> parts(TypedShape shape, Json wire, Handles handles)
            throws ReflectiveOperationException {
        List<Object> parts = new ArrayList<>();
        for (Json item : wire.items()) {
            // The items of a list all have its one inner shape. Those of a tuple have one each.
            TypedShape inner = shape.parts().get(parts.size() % shape.parts().size());
            parts.add(decode(inner, item, handles));
        }
        return parts;
    }

    /** An optional of some type with no item or one. For any other type it is the item, or null. */
    static Object option(List<Object> content, Class<?> type) throws ReflectiveOperationException {
        Object item = content.isEmpty() ? null : content.get(0);
        if (type == Optional.class) {
            return Optional.ofNullable(item);
        }

        Class<?> primitive = TypedShape.PRIMITIVE_OPTIONALS.get(type);
        if (primitive == null) {
            return item;
        }
        if (item == null) {
            return type.getMethod("empty").invoke(null);
        }
        return type.getMethod("of", primitive).invoke(null, item);
    }

    @SuppressWarnings("unchecked")
    private static Object map(TypedShape shape, Json wire, Handles handles)
            throws ReflectiveOperationException {
        Map<Object, Object> map =
                (Map<Object, Object>) shape.container().getConstructor().newInstance();
        for (Json pair : wire.items()) {
            List<Object> keyAndValue = parts(shape, pair, handles);
            map.put(keyAndValue.get(0), keyAndValue.get(1));
        }
        return map;
    }

    /** Puts parts together as an array, a map's entry, a collection or a record. */
    @SuppressWarnings("unchecked")
    private static Object assemble(TypedShape shape, List<Object> parts)
            throws ReflectiveOperationException {
        Class<?> raw = shape.type().raw();
        if (raw.isArray()) {
            Object array = Array.newInstance(raw.getComponentType(), parts.size());
            for (int index = 0; index < parts.size(); index++) {
                Array.set(array, index, parts.get(index));
            }
            return array;
        }
        if (raw == Map.Entry.class) {
            return new AbstractMap.SimpleImmutableEntry<>(parts.get(0), parts.get(1));
        }

        Class<?> container = shape.container();
        if (container != null) {
            Collection<Object> collection =
                    (Collection<Object>) container.getConstructor().newInstance();
            collection.addAll(parts);
            return collection;
        }

        Constructor<?> constructor = shape.constructor();
        constructor.trySetAccessible();
        return constructor.newInstance(parts.toArray());
    }
}
