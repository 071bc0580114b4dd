package pertinent.driver;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** The objects and captured values of one test. */
final class Handles {
    private static final int FIRST = 1 << 20;

    private final Map<Integer, Object> values = new LinkedHashMap<>();

    void clear() {
        values.clear();
    }

    void put(int handle, Object value) {
        values.put(handle, value);
    }

    /** The value of a handle, as it is passed for a parameter of some type. */
    Object get(int handle, Class<?> type) {
        Object value = values.get(handle);
        if (value instanceof Stub stub) {
            return stub.as(type);
        }
        if (Numbers.isIntegral(value) && Numbers.isInteger(type)) {
            return Numbers.convert(Numbers.exact(value), type);
        }
        if (value != null && !JavaType.boxed(type).isInstance(value)) {
            throw new SetUpError("a " + value.getClass().getTypeName() + " is no " + type.getTypeName());
        }
        return value;
    }

    /** The handle of a value, which gets a new one if it is the same as none. */
    int find(Object value, boolean byEquality) {
        for (Map.Entry<Integer, Object> entry : values.entrySet()) {
            Object known = entry.getValue();
            if (known == value || known instanceof Stub stub && stub.is(value) || byEquality && areEqual(known, value)) {
                return entry.getKey();
            }
        }
        int handle = FIRST + values.size();
        values.put(handle, value);
        return handle;
    }

    private static boolean areEqual(Object known, Object value) {
        return Numbers.isIntegral(known) && Numbers.isIntegral(value)
            ? Numbers.exact(known).equals(Numbers.exact(value)) : Objects.deepEquals(value, known);
    }
}
