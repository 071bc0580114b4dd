package pertinent.driver;

import java.util.LinkedHashMap;
import java.util.Map;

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
    Object get(int handle, JavaType parameter) {
        Object value = values.get(handle);
        Class<?> type = parameter.raw();
        if (value instanceof Stub stub) {
            return stub.as(parameter);
        }
        if (value != null && Numbers.isInteger(value.getClass()) && Numbers.isInteger(type)) {
            return Numbers.convert(Values.exact(value), type);
        }
        if (value != null && !JavaType.boxed(type).isInstance(value)) {
            throw new SetUpError(
                    "a " + value.getClass().getTypeName() + " is no " + type.getTypeName());
        }
        return value;
    }

    /** The handle of a value, which gets a new one if it is the same as none. */
    int find(Object value, boolean byEquality) {
        for (Map.Entry<Integer, Object> entry : values.entrySet()) {
            Object known = entry.getValue();
            if (known == value
                    || known instanceof Stub stub && stub.is(value)
                    || byEquality && Values.areEqual(value, known)) {
                return entry.getKey();
            }
        }
        int handle = FIRST + values.size();
        values.put(handle, value);
        return handle;
    }
}
