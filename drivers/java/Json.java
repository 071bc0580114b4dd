package pertinent.driver;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JSON value, held as a map, list, string, number, boolean or null. The JDK has no reader of its
 * own.
 */
record Json(Object value) {
    static Json parse(String text) {
        return new Json(new Reader(text).value());
    }

    /** An object from keys and values in turn. */
    static Map<String, Object> object(Object... entries) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int at = 0; at < entries.length; at += 2) {
            object.put((String) entries[at], entries[at + 1]);
        }
        return object;
    }

    boolean has(String key) {
        return value instanceof Map<?, ?> map && map.containsKey(key);
    }

    /** A key that is missing has the value null. */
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

    /** Null has no items. */
    List<Json> items() {
        List<Json> items = new ArrayList<>();
        for (Object item : value == null ? List.of() : (List<?>) value) {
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

    /** In ASCII, on one line. */
    @Override
    public String toString() {
        StringBuilder out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    private static void write(Object value, StringBuilder out) {
        String separator = "";
        if (value instanceof String text) {
            out.append('"');
            for (char each : text.toCharArray()) {
                if (each < ' ' || each > '~' || each == '"' || each == '\\') {
                    out.append("\\u").append(Integer.toHexString(0x10000 | each), 1, 5);
                } else {
                    out.append(each);
                }
            }
            out.append('"');
        } else if (value instanceof Map<?, ?> map) {
            out.append('{');
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                write(entry.getKey(), out.append(separator));
                write(entry.getValue(), out.append(':'));
                separator = ",";
            }
            out.append('}');
        } else if (value instanceof Iterable<?> items) {
            out.append('[');
            for (Object item : items) {
                write(item, out.append(separator));
                separator = ",";
            }
            out.append(']');
        } else {
            out.append(value);
        }
    }

    /** Reads text that is known to be JSON. */
    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        private char peek() {
            while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
                at++;
            }
            return text.charAt(at);
        }

        Object value() {
            char first = peek();
            if (first == '"') {
                return string();
            }
            if (first == '{') {
                Map<String, Object> object = new LinkedHashMap<>();
                for (at++; peek() != '}'; ) {
                    object.put(string(), value());
                }
                at++;
                return object;
            }
            if (first == '[') {
                List<Object> items = new ArrayList<>();
                for (at++; peek() != ']'; ) {
                    items.add(value());
                }
                at++;
                return items;
            }
            int start = at;
            while (at < text.length() && " \t\r\n,]}".indexOf(text.charAt(at)) < 0) {
                at++;
            }
            String word = text.substring(start, at);
            if (Character.isLetter(first)) {
                return first == 'n' ? null : Boolean.valueOf(word);
            }
            BigDecimal number = new BigDecimal(word);
            return number.scale() == 0 ? (Object) number.longValueExact() : number;
        }

        private String string() {
            StringBuilder out = new StringBuilder();
            for (at++; text.charAt(at) != '"'; at++) {
                char each = text.charAt(at);
                if (each == '\\' && text.charAt(++at) == 'u') {
                    each = (char) Integer.parseInt(text, at + 1, at + 5, 16);
                    at += 4;
                } else if (each == '\\') {
                    each = "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at)));
                }
                out.append(each);
            }
            at++;
            return out.toString();
        }
    }
}
