package pertinent.driver;

import java.lang.reflect.Array;
import java.lang.reflect.Member;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.BaseStream;

/** Makes the wire form of results. It goes by what a value is, whatever type it was declared to have. */
final class Encoder {
    private static final int MOST_ITEMS = 100_000;
    private static final int EXACT_BITS = 53;

    /** A result does not have its shape. */
    static final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private Encoder() {
    }

    private static void fit(boolean condition) {
        if (!condition) {
            throw new Unfit();
        }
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

    static boolean isSentinel(Object value, Object sentinel) {
        return sentinel instanceof Long && Numbers.isIntegral(value)
            ? Numbers.exact(value).equals(Numbers.exact(sentinel))
            : Objects.equals(sentinel, sentinel == null ? content(value) : value);
    }

    static Object encode(Form form, Object result, Handles handles) throws ReflectiveOperationException {
        Object value = content(result);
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
            case "character" -> text(value instanceof Integer code && Character.isValidCodePoint(code)
                ? Character.toString(code) : value);
            case "string" -> text(value);
            case "name" -> value instanceof Enum<?> member ? member.name() : text(value);
            case "object", "captured" -> handles.find(value, "captured".equals(form.kind()));
            case "tuple", "record" -> components(form, value, handles);
            case "list", "set", "bag", "map" -> {
                List<Object> items = new ArrayList<>();
                for (Object item : items(entries(form, value))) {
                    items.add("map".equals(form.kind())
                        ? components(form, item, handles) : encode(form.parts().get(0), item, handles));
                }
                yield items;
            }
            default -> null;
        };
    }

    private static Object integer(Object value) {
        BigDecimal number = Numbers.exact(value);
        fit(number != null && (number.scale() <= 0 || number.stripTrailingZeros().scale() <= 0));
        BigInteger whole = number.toBigInteger();
        return whole.bitLength() <= EXACT_BITS ? whole : (whole.signum() < 0 ? "-0x" : "0x") + whole.abs().toString(16);
    }

    private static Object decimal(Object value, Form form) {
        if (value instanceof String text && form.shape().text("type") != null) {
            return text;
        }
        fit(Numbers.exact(value) != null);
        return Numbers.exact(value).toPlainString();
    }

    private static String text(Object value) {
        fit(value instanceof CharSequence || value instanceof Character || value instanceof char[]);
        String text = value instanceof char[] letters ? new String(letters) : value.toString();
        fit(StandardCharsets.UTF_8.newEncoder().canEncode(text));
        return text;
    }

    /** The entries of a map. For a bag, it maps items to their counts. */
    private static Object entries(Form form, Object value) {
        if (!(value instanceof Map<?, ?> map) || !"bag".equals(form.kind())) {
            return value instanceof Map<?, ?> own ? own.entrySet() : value;
        }
        List<Object> items = new ArrayList<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            fit(Numbers.isIntegral(entry.getValue()));
            for (long left = ((Number) entry.getValue()).longValue(); left > 0; left--) {
                fit(items.add(entry.getKey()) && items.size() <= MOST_ITEMS);
            }
        }
        return items;
    }

    private static Iterator<?> iterator(Object value) {
        if (value instanceof Iterable<?> iterable) {
            return iterable.iterator();
        } else if (value instanceof BaseStream<?, ?> stream) {
            return stream.iterator();
        } else if (value instanceof Enumeration<?> enumeration) {
            return enumeration.asIterator();
        } else if (value instanceof CharSequence text) {
            return text.codePoints().mapToObj(Character::toString).iterator();
        }
        return value instanceof Iterator<?> iterator ? iterator : null;
    }

    private static List<Object> items(Object value) {
        List<Object> items = new ArrayList<>();
        if (value.getClass().isArray()) {
            fit(Array.getLength(value) <= MOST_ITEMS);
            while (items.size() < Array.getLength(value)) {
                items.add(Array.get(value, items.size()));
            }
            return items;
        }
        Iterator<?> iterator = iterator(value);
        fit(iterator != null);
        while (iterator.hasNext()) {
            fit(items.add(iterator.next()) && items.size() <= MOST_ITEMS);
        }
        return items;
    }

    private static Object components(Form form, Object value, Handles handles) throws ReflectiveOperationException {
        fit(value != null && !(value instanceof CharSequence));
        List<String> fields = form.shape().get("fields").texts();
        List<Object> parts = new ArrayList<>();
        if (value instanceof Map<?, ?> map) {
            for (String field : fields) {
                parts.add(map.get(field));
            }
        } else if (value instanceof List || value.getClass().isArray()) {
            parts = items(value);
        } else {
            List<Member> accessors = Accessors.of(value.getClass(), fields);
            fit(accessors != null);
            for (Member accessor : accessors) {
                parts.add(Accessors.read(accessor, value));
            }
        }
        fit(parts.size() == form.parts().size());
        for (int at = 0; at < parts.size(); at++) {
            parts.set(at, encode(form.parts().get(at), parts.get(at), handles));
        }
        return parts;
    }
}
