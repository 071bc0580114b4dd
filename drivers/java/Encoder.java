package pertinent.driver;

import static pertinent.driver.Values.fit;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Makes the wire form of results, or throws {@link Values.Unfit}. */
final class Encoder {
    private static final int EXACT_BITS = 53;

    private Encoder() {}

    static Object encode(Form form, Object result, Handles handles)
            throws ReflectiveOperationException {
        Object value = Values.content(result);
        if ("option".equals(form.kind())) {
            return value == null ? List.of() : List.of(encode(form.parts().get(0), value, handles));
        }
        fit(value != null || "unit".equals(form.kind()));
        return switch (form.kind()) {
            case "integer" -> integer(value);
            case "decimal" -> decimal(value, form);
            case "boolean" -> {
                fit(value instanceof Boolean);
                yield value;
            }
            case "character" -> whole(Values.characterOf(value));
            case "string" -> whole(Values.textOf(value));
            case "name" -> whole(Values.nameOf(value));
            case "object", "captured" -> handles.find(value, "captured".equals(form.kind()));
            case "tuple", "record" -> components(form, value, handles);
            case "list", "set", "bag", "map" -> {
                List<Object> items = new ArrayList<>();
                for (Object item :
                        "bag".equals(form.kind())
                                ? Values.elementsOf(value)
                                : Values.itemsOf(value)) {
                    items.add(
                            "map".equals(form.kind())
                                    ? components(form, item, handles)
                                    : encode(form.parts().get(0), item, handles));
                }
                yield items;
            }
            default -> null;
        };
    }

    private static Object integer(Object value) {
        BigDecimal number = Values.exact(value);
        fit(number != null && (number.scale() <= 0 || number.stripTrailingZeros().scale() <= 0));
        BigInteger whole = number.toBigInteger();
        return whole.bitLength() <= EXACT_BITS
                ? whole
                : (whole.signum() < 0 ? "-0x" : "0x") + whole.abs().toString(16);
    }

    private static Object decimal(Object value, Form form) {
        if (value instanceof String text && form.shape().text("type") != null) {
            return text;
        }
        fit(Values.exact(value) != null);
        return Values.exact(value).toPlainString();
    }

    /** Half a surrogate pair is no text. */
    private static String whole(String text) {
        fit(StandardCharsets.UTF_8.newEncoder().canEncode(text));
        return text;
    }

    private static Object components(Form form, Object value, Handles handles)
            throws ReflectiveOperationException {
        List<Object> parts = Values.partsOf(value, form.shape().get("fields").texts());
        fit(parts.size() == form.parts().size());
        for (int at = 0; at < parts.size(); at++) {
            parts.set(at, encode(form.parts().get(at), parts.get(at), handles));
        }
        return parts;
    }
}
