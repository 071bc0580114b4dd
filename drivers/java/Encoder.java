package pertinent.driver;

import static pertinent.driver.Values.fit;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes the wire form of results, which is their JSON in the protocol (see docs/protocol.md).
 *
 * <p>A result is read by what it is, and not by its declared type. One that does not have its shape
 * makes {@link Values#fit} throw {@link Values.Unfit}.
 */
final class Encoder {
    /** A longer integer is sent as a hexadecimal string, since many JSON readers would round it. */
    private static final int EXACT_BITS = 53;

    private Encoder() {}

    static Object encode(TypedShape shape, Object result, Handles handles)
            throws ReflectiveOperationException {
        Object value = Values.content(result);
        if ("option".equals(shape.kind())) {
            return value == null
                    ? List.of()
                    : List.of(encode(shape.parts().get(0), value, handles));
        }

        fit(value != null || "unit".equals(shape.kind()));
        return switch (shape.kind()) {
            case "integer" -> integer(value);
            case "decimal" -> decimal(value, shape);
            case "boolean" -> {
                fit(value instanceof Boolean);
                yield value;
            }
            case "character" -> wellFormed(Values.characterOf(value));
            case "string" -> wellFormed(Values.textOf(value));
            case "name" -> wellFormed(Values.nameOf(value));
            case "object" -> handles.ofObject(value);
            case "captured" -> handles.ofCaptured(value);
            case "tuple", "record" -> components(shape, value, handles);
            case "list", "set" -> items(shape, Values.itemsOf(value), handles);
            case "bag" -> items(shape, Values.elementsOf(value), handles);
            case "map" -> entries(shape, Values.itemsOf(value), handles);
            default -> null;
        };
    }

    /** Takes any number that is whole, such as {@code 2.0}. */
    private static Object integer(Object value) {
        BigDecimal number = Values.exact(value);
        fit(number != null);
        fit(number.scale() <= 0 || number.stripTrailingZeros().scale() <= 0);

        BigInteger whole = number.toBigInteger();
        if (whole.bitLength() <= EXACT_BITS) {
            return whole;
        }
        return (whole.signum() < 0 ? "-0x" : "0x") + whole.abs().toString(16);
    }

    private static Object decimal(Object value, TypedShape shape) {
        // A string counts as a decimal only if the binding has named a type for decimals.
        if (value instanceof String text && shape.shape().text("type") != null) {
            return text;
        }

        BigDecimal number = Values.exact(value);
        fit(number != null);
        return number.toPlainString();
    }

    /** Rejects a text with half a surrogate pair, which has no form in UTF-8. */
    private static String wellFormed(String text) {
        fit(StandardCharsets.UTF_8.newEncoder().canEncode(text));
        return text;
    }

    private static Object items(TypedShape collection, List<Object> items, Handles handles)
            throws ReflectiveOperationException {
        List<Object> encoded = new ArrayList<>();
        for (Object item : items) {
            encoded.add(encode(collection.parts().get(0), item, handles));
        }
        return encoded;
    }

    private static Object entries(TypedShape map, List<Object> entries, Handles handles)
            throws ReflectiveOperationException {
        List<Object> encoded = new ArrayList<>();
        for (Object entry : entries) {
            encoded.add(components(map, entry, handles));
        }
        return encoded;
    }

    /** Encodes a tuple, a record, or one entry of a map. */
    private static Object components(TypedShape shape, Object value, Handles handles)
            throws ReflectiveOperationException {
        List<Object> parts = Values.partsOf(value, shape.shape().get("fields").texts());
        fit(parts.size() == shape.parts().size());
        for (int index = 0; index < parts.size(); index++) {
            parts.set(index, encode(shape.parts().get(index), parts.get(index), handles));
        }
        return parts;
    }
}
