package pertinent.driver;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/** Java's types of numbers, and conversions to them. An integer is never cut short in silence. */
final class Numbers {
    /** The types that an integer can be passed as, the likeliest first. */
    static final List<Class<?>> FOR_INTEGERS =
            List.of(
                    Long.class,
                    Integer.class,
                    BigInteger.class,
                    Short.class,
                    Byte.class,
                    Double.class,
                    BigDecimal.class,
                    Float.class);

    /** The types that a decimal can be passed as, the likeliest first. */
    static final List<Class<?>> FOR_DECIMALS = List.of(Double.class, BigDecimal.class, Float.class);

    private Numbers() {}

    /** Whether a type holds only whole numbers. */
    static boolean isInteger(Class<?> type) {
        Class<?> boxed = JavaType.boxed(type);
        return FOR_INTEGERS.contains(boxed) && !FOR_DECIMALS.contains(boxed);
    }

    /** How many bits beside the sign hold an integer exactly, or 0 if there is no limit. */
    static int bits(Class<?> type) {
        return switch (JavaType.boxed(type).getName()) {
            case "java.lang.Byte" -> 7;
            case "java.lang.Short" -> 15;
            case "java.lang.Float" -> 24;
            case "java.lang.Integer" -> 31;
            case "java.lang.Double" -> 53;
            case "java.lang.Long" -> 63;
            default -> 0;
        };
    }

    /** A number as a value of some type. It is an error if an integer type cannot hold it. */
    static Object convert(BigDecimal number, Class<?> type) {
        try {
            return switch (JavaType.boxed(type).getName()) {
                case "java.lang.Byte" -> (Object) number.byteValueExact();
                case "java.lang.Short" -> (Object) number.shortValueExact();
                case "java.lang.Integer" -> (Object) number.intValueExact();
                case "java.lang.Long" -> (Object) number.longValueExact();
                case "java.lang.Float" -> (Object) Float.valueOf(number.toString());
                case "java.lang.Double" -> (Object) Double.valueOf(number.toString());
                case "java.math.BigInteger" -> number.toBigIntegerExact();
                case "java.math.BigDecimal" -> number;
                case "java.lang.String" -> number.toPlainString();
                default ->
                        throw new SetUpError(
                                "a number cannot be passed as a " + type.getTypeName());
            };
        } catch (ArithmeticException error) {
            throw new SetUpError(number + " does not fit a " + type.getTypeName());
        }
    }
}
