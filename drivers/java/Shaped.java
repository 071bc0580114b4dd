package pertinent.driver;

import java.math.BigInteger;
import java.util.Map;

/**
 * Makes the <em>shaped values</em> of the protocol, from which pertinent spells literals.
 *
 * <p>Exploring has no definitions to give the shapes in advance, so a value carries its shape with
 * it. Its {@code type} is its class, as a test names that.
 */
final class Shaped {
    /** A larger integer would lose digits in JSON, and crosses as text. */
    private static final int EXACT_BITS = 53;

    private Shaped() {}

    static Map<String, Object> of(String shape, Object content) {
        return Json.object("shape", shape, "value", content);
    }

    static Map<String, Object> of(String shape, String type, Object content) {
        return Json.object("shape", shape, "type", type, "value", content);
    }

    /** The value is null, a boolean, a character, a string or one of the JDK's numbers. */
    static Map<String, Object> ofScalar(Object value, Spelling spelling) {
        if (value == null) {
            return Json.object("shape", "unit");
        } else if (value instanceof Boolean) {
            return of("boolean", value);
        } else if (value instanceof Number number) {
            String type = spelling.name(number.getClass());
            return Numbers.isInteger(number.getClass())
                    ? of("integer", type, integer(number))
                    : of("decimal", type, number.toString());
        }
        return of(value instanceof Character ? "character" : "string", text(value.toString()));
    }

    private static Object integer(Number number) {
        BigInteger whole =
                number instanceof BigInteger big ? big : BigInteger.valueOf(number.longValue());
        if (whole.bitLength() <= EXACT_BITS) {
            return whole.longValue();
        }
        return (whole.signum() < 0 ? "-0x" : "0x") + whole.abs().toString(16);
    }

    /** A JSON string cannot hold half of a surrogate pair, so such a text crosses as numbers. */
    static Object text(String text) {
        return text.equals(Exceptions.wellFormed(text)) ? text : text.codePoints().boxed().toList();
    }
}
