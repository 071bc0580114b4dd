package pertinent.driver;

import java.util.Enumeration;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.BaseStream;

/**
 * What the result of an explored call looks like. A {@link ViewReader} makes it.
 *
 * @param wire the view of the protocol, which is equal for equal results of any two classes
 * @param shaped the result as a shaped value, from which pertinent spells a text and a literal
 * @param reader source in which {@code %s} stands for the result, and which gives a value that
 *     equals the literal. It is null if no literal is sure to be equal
 */
record View(Object wire, Map<String, Object> shaped, String reader) {
    /** The reader of a result that can be compared as it is. */
    static final String AS_IT_IS = "%s";

    /** Is it read by iterating, which may run the program's code and so throw? */
    static boolean isIterated(Object value) {
        return value instanceof Iterable || value instanceof Map || isReadOnce(value);
    }

    static boolean isReadOnce(Object value) {
        return value instanceof Iterator
                || value instanceof Enumeration
                || value instanceof BaseStream;
    }

    /** Does its literal equal the value itself, as that of an item in a larger literal must? */
    boolean isPlain() {
        return AS_IT_IS.equals(reader);
    }
}
