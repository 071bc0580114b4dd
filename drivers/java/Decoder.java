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

/** Makes arguments from their wire form. */
final class Decoder {
    private Decoder() {}

    static Object decode(Form form, Json wire, Handles handles)
            throws ReflectiveOperationException {
        Class<?> raw = form.type().raw();
        return switch (form.kind()) {
            case "integer" ->
                    Numbers.convert(
                            wire.value() instanceof String digits
                                    ? new BigDecimal(new BigInteger(digits.replace("0x", ""), 16))
                                    : BigDecimal.valueOf((Long) wire.value()),
                            raw);
            case "decimal" -> Numbers.convert(new BigDecimal(wire.text()), raw);
            case "character" -> character(wire.text(), JavaType.boxed(raw));
            case "string" -> raw == char[].class ? wire.text().toCharArray() : wire.text();
            case "name" -> raw.isEnum() ? form.members().get(wire.text()) : wire.text();
            case "object", "captured" -> handles.get(wire.number(), form.type());
            case "option" -> option(parts(form, wire, handles), raw);
            case "map" -> map(form, wire, handles);
            case "list", "set", "bag", "tuple", "record" -> whole(form, parts(form, wire, handles));
            default -> wire.value();
        };
    }

    private static Object character(String text, Class<?> type) {
        if (type == Character.class && text.length() > 1) {
            throw new SetUpError("`" + text + "` does not fit a char");
        }
        return type == Character.class
                ? (Object) text.charAt(0)
                : type == String.class ? text : (Object) text.codePointAt(0);
    }

    private static List<Object> parts(Form form, Json wire, Handles handles)
            throws ReflectiveOperationException {
        List<Object> parts = new ArrayList<>();
        for (Json item : wire.items()) {
            parts.add(decode(form.parts().get(parts.size() % form.parts().size()), item, handles));
        }
        return parts;
    }

    static Object option(List<Object> content, Class<?> type) throws ReflectiveOperationException {
        Object item = content.isEmpty() ? null : content.get(0);
        if (!Form.PRIMITIVE_OPTIONALS.containsKey(type)) {
            return type == Optional.class ? Optional.ofNullable(item) : item;
        }
        return item == null
                ? type.getMethod("empty").invoke(null)
                : type.getMethod("of", Form.PRIMITIVE_OPTIONALS.get(type)).invoke(null, item);
    }

    @SuppressWarnings("unchecked")
    private static Object map(Form form, Json wire, Handles handles)
            throws ReflectiveOperationException {
        Map<Object, Object> map =
                (Map<Object, Object>) form.container().getConstructor().newInstance();
        for (Json pair : wire.items()) {
            List<Object> parts = parts(form, pair, handles);
            map.put(parts.get(0), parts.get(1));
        }
        return map;
    }

    @SuppressWarnings("unchecked")
    private static Object whole(Form form, List<Object> parts) throws ReflectiveOperationException {
        Class<?> raw = form.type().raw();
        if (raw.isArray()) {
            Object array = Array.newInstance(raw.getComponentType(), parts.size());
            for (int at = 0; at < parts.size(); at++) {
                Array.set(array, at, parts.get(at));
            }
            return array;
        }
        if (raw == Map.Entry.class) {
            return new AbstractMap.SimpleImmutableEntry<>(parts.get(0), parts.get(1));
        }
        if (form.container() != null) {
            Collection<Object> collection =
                    (Collection<Object>) form.container().getConstructor().newInstance();
            collection.addAll(parts);
            return collection;
        }
        Constructor<?> constructor = form.constructor();
        constructor.trySetAccessible();
        return constructor.newInstance(parts.toArray());
    }
}
