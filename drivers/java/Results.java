package pertinent.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The results of the explored sequence in hand, by their handles, and what is known of its objects.
 * Objects are told apart by identity, so none of their code is run.
 */
final class Results {
    private final Map<Integer, Variable> variables = new TreeMap<>();
    private final List<Object> invented = new ArrayList<>();
    private final List<Object> heavy = new ArrayList<>();

    /** A result as a test would keep it, in a variable of the class {@code declared}. */
    private record Variable(Object value, Class<?> declared) {}

    void clear() {
        variables.clear();
        invented.clear();
        heavy.clear();
    }

    /** A null leaves the handle empty. */
    void put(int handle, Object value, Class<?> declared) {
        if (value == null) {
            remove(handle);
        } else {
            variables.put(handle, new Variable(value, declared));
        }
    }

    void remove(int handle) {
        variables.remove(handle);
    }

    /** Null for an empty handle. */
    Object value(int handle) {
        Variable variable = variables.get(handle);
        return variable == null ? null : variable.value();
    }

    /** A result as an argument or a receiver. It throws for an empty handle. */
    Arguments.Built get(int handle) {
        Values.fit(variables.containsKey(handle));
        Variable variable = variables.get(handle);
        return new Arguments.Built(
                variable.value(), Shaped.of("object", handle), variable.declared());
    }

    /** The first handle of this very object, or null. */
    Integer firstHandle(Object value) {
        for (Map.Entry<Integer, Variable> entry : variables.entrySet()) {
            if (isSame(entry.getValue().value(), value)) {
                return entry.getKey();
            }
        }
        return null;
    }

    /**
     * Notes a container that was built as an argument. It stays a plain value, even if its class is
     * explored.
     */
    void markInvented(Object container) {
        invented.add(container);
    }

    boolean isInvented(Object value) {
        return contains(invented, value);
    }

    /**
     * Notes an object for which a call took much memory, as spare capacity does without showing in
     * its items.
     */
    void markHeavy(Object value) {
        heavy.add(value);
    }

    boolean isHeavy(Object value) {
        return contains(heavy, value);
    }

    private static boolean contains(List<Object> objects, Object value) {
        for (Object object : objects) {
            if (isSame(object, value)) {
                return true;
            }
        }
        return false;
    }

    @SuppressWarnings("PMD.CompareObjectsWithEquals")
    private static boolean isSame(Object left, Object right) {
        return left == right;
    }
}
