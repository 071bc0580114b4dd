package pertinent.driver;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The objects and captured values of one test, each under its handle: the number by which pertinent
 * refers to it. A captured value is one that only the program can make, such as a generated id.
 */
final class Handles {
    /** The first handle that the driver chooses. Those below it are for pertinent to choose. */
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
        // An id may come out as a `long`, and go back in as an `int`.
        if (value != null && Numbers.isInteger(value.getClass()) && Numbers.isInteger(type)) {
            return Numbers.convert(Values.exact(value), type);
        }
        if (value != null && !JavaType.boxed(type).isInstance(value)) {
            throw new SetUpError(
                    "a " + value.getClass().getTypeName() + " is no " + type.getTypeName());
        }
        return value;
    }

    /** The handle of an object. Objects are told apart by identity. */
    int ofObject(Object object) {
        for (Map.Entry<Integer, Object> entry : values.entrySet()) {
            if (isSame(entry.getValue(), object)) {
                return entry.getKey();
            }
        }
        return add(object);
    }

    /** The handle of a captured value. Such values are told apart by equality. */
    int ofCaptured(Object value) {
        for (Map.Entry<Integer, Object> entry : values.entrySet()) {
            if (isSame(entry.getValue(), value) || Values.areEqual(value, entry.getValue())) {
                return entry.getKey();
            }
        }
        return add(value);
    }

    /** The program sees a stub only as a proxy, so that counts as the stub itself. */
    private static boolean isSame(Object known, Object value) {
        return known == value || known instanceof Stub stub && stub.is(value);
    }

    private int add(Object value) {
        int handle = FIRST + values.size();
        values.put(handle, value);
        return handle;
    }
}
