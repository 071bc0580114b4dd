package pertinent.driver;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JSON value, held as a map, list, string, number, boolean or null.
 *
 * <p>The driver may use only the JDK, which has no JSON. The reader trusts its input, since all of
 * that was written by pertinent or by the driver.
 */
record Json(Object value) {
    static Json parse(String text) {
        return new Json(new Reader(text).value());
    }

    /** An object from keys and values in turn. */
    static Map<String, Object> object(Object... entries) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int index = 0; index < entries.length; index += 2) {
            object.put((String) entries[index], entries[index + 1]);
        }
        return object;
    }

    boolean has(String key) {
        return value instanceof Map<?, ?> map && map.containsKey(key);
    }

    /** The value of a key. A key that is missing has the value null. */
    Json get(String key) {
        return new Json(value instanceof Map<?, ?> map ? map.get(key) : null);
    }

    boolean isNull() {
        return value == null;
    }

    String text() {
        return (String) value;
    }

    String text(String key) {
        return get(key).text();
    }

    int number() {
        return ((Number) value).intValue();
    }

    /** The items of an array, in a new list. Null has no items. */
    List<Json> items() {
        List<Json> items = new ArrayList<>();
        if (value == null) {
            return items;
        }
        for (Object item : (List<?>) value) {
            items.add(new Json(item));
        }
        return items;
    }

    List<String> texts() {
        List<String> texts = new ArrayList<>();
        for (Json item : items()) {
            texts.add(item.text());
        }
        return texts;
    }

    /** The JSON text, in ASCII and on one line. */
    @Override
    public String toString() {
        StringBuilder out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    private static void write(Object value, StringBuilder out) {
        if (value instanceof String text) {
            writeString(text, out);
        } else if (value instanceof Map<?, ?> map) {
            writeObject(map, out);
        } else if (value instanceof Iterable<?> items) {
            writeArray(items, out);
        } else {
            out.append(value);
        }
    }

    private static void writeString(String text, StringBuilder out) {
        out.append('"');
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
                // The extra leading digit, which is dropped again, pads the number to four.
                out.append("\\u").append(Integer.toHexString(0x10000 | unit), 1, 5);
            } else {
                out.append(unit);
            }
        }
        out.append('"');
    }

    private static void writeObject(Map<?, ?> map, StringBuilder out) {
        out.append('{');
        String separator = "";
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            out.append(separator);
            write(entry.getKey(), out);
            out.append(':');
            write(entry.getValue(), out);
            separator = ",";
        }
        out.append('}');
    }

    private static void writeArray(Iterable<?> items, StringBuilder out) {
        out.append('[');
        String separator = "";
        for (Object item : items) {
            out.append(separator);
            write(item, out);
            separator = ",";
        }
        out.append(']');
    }

    /** Reads text that is known to be JSON. */
    private static final class Reader {
        private static final String ESCAPE_LETTERS = "\"\\/bfnrt";
        private static final String ESCAPED_CHARACTERS = "\"\\/\b\f\n\r\t";

        private final String text;
        private int position;

        Reader(String text) {
            this.text = text;
        }

        /**
         * The start of the next value or bracket. Commas and colons are skipped as white space is.
         */
        private char peek() {
            while (" \t\r\n,:".indexOf(text.charAt(position)) >= 0) {
                position++;
            }
            return text.charAt(position);
        }

        private char take() {
            return text.charAt(position++);
        }

        Object value() {
            return switch (peek()) {
                case '"' -> string();
                case '{' -> object();
                case '[' -> array();
                default -> word();
            };
        }

        private Map<String, Object> object() {
            Map<String, Object> object = new LinkedHashMap<>();
            take();
            while (peek() != '}') {
                object.put(string(), value());
            }
            take();
            return object;
        }

        private List<Object> array() {
            List<Object> items = new ArrayList<>();
            take();
            while (peek() != ']') {
                items.add(value());
            }
            take();
            return items;
        }

        /** Reads null, a boolean, an integer as a {@code Long}, or any other number. */
        private Object word() {
            int start = position;
            while (position < text.length() && " \t\r\n,]}".indexOf(text.charAt(position)) < 0) {
                position++;
            }
            String word = text.substring(start, position);

            char first = text.charAt(start);
            if (Character.isLetter(first)) {
                return first == 'n' ? null : Boolean.valueOf(word);
            }
            BigDecimal number = new BigDecimal(word);
            return number.scale() == 0 ? (Object) number.longValueExact() : number;
        }

        private String string() {
            StringBuilder out = new StringBuilder();
            take();
            for (char unit = take(); unit != '"'; unit = take()) {
                out.append(unit == '\\' ? escape() : unit);
            }
            return out.toString();
        }

        /** Reads what follows a backslash. */
        private char escape() {
            char letter = take();
            if (letter != 'u') {
                return ESCAPED_CHARACTERS.charAt(ESCAPE_LETTERS.indexOf(letter));
            }
            int start = position;
            position += 4;
            return (char) Integer.parseInt(text, start, position, 16);
        }
    }
}
