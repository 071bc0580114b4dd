package pertinent.driver;

import java.lang.reflect.Member;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.Charset;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Collection;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * What {@code explore} knows of the JDK's classes: which are safe to make up as arguments, and
 * which of their members give results that no test could repeat.
 */
final class Library {
    /** The classes to try where a parameter has one of the JDK's abstract types. */
    static final List<Class<?>> IMPLEMENTATIONS =
            List.of(
                    ChronoField.class,
                    ChronoUnit.class,
                    Duration.class,
                    Instant.class,
                    LocalDate.class,
                    LocalDateTime.class,
                    Period.class,
                    ZoneOffset.class);

    /** The value classes outside {@code java.time}. */
    private static final Set<Class<?>> VALUES =
            Set.of(
                    AtomicBoolean.class,
                    AtomicInteger.class,
                    AtomicLong.class,
                    BitSet.class,
                    Currency.class,
                    Locale.class,
                    MathContext.class,
                    Pattern.class,
                    StringBuffer.class,
                    StringBuilder.class,
                    UUID.class);

    /** The classes whose documentation says that their order is inconsistent with equals. */
    private static final List<Class<?>> LOOSELY_ORDERED =
            List.of(BigDecimal.class, Calendar.class, StringBuffer.class, StringBuilder.class);

    private Library() {}

    /**
     * Whether a class is the JDK's. The program is on the class path, and so in no named module.
     */
    static boolean has(Class<?> type) {
        return type.getModule().isNamed() && type.getModule().getLayer() != null;
    }

    /** Whether a class only computes in memory, and has a text that says all that it holds. */
    static boolean isValue(Class<?> type) {
        if (VALUES.contains(type) || Charset.class.isAssignableFrom(type)) {
            return true;
        }
        // A hidden class is that of a lambda.
        return type.getPackageName().matches("java\\.time(\\.chrono|\\.temporal)?")
                && !type.isHidden();
    }

    /**
     * Whether objects of a class may be made up as arguments.
     *
     * <p>A class of the JDK must be known to leave files, sockets, threads, processes and class
     * loaders alone. Any other class must not extend one of the JDK's that might touch them.
     */
    static boolean isHarmless(Class<?> type) {
        if (has(type)) {
            boolean isPlainValue = isValue(type) && type != Charset.class;
            return type.isEnum() || isPlainValue || type == Random.class || type == Date.class;
        }

        Class<?> parent = type;
        while (parent != null && !has(parent)) {
            parent = parent.getSuperclass();
        }
        return parent == null
                || List.of(Object.class, Record.class, Enum.class, Number.class).contains(parent)
                || Collection.class.isAssignableFrom(parent)
                || Map.class.isAssignableFrom(parent);
    }

    /**
     * Whether a member of the JDK uses the clock, the machine's settings or a source of chance. No
     * test could repeat its result.
     */
    static boolean isUnsteady(Member member, int parameterCount) {
        Class<?> declaring = member.getDeclaringClass();
        if (!has(declaring)) {
            return false;
        }

        String name = member.getName();
        boolean isDefaultConstructor = name.equals(declaring.getName()) && parameterCount == 0;
        if (isDefaultConstructor) {
            return declaring == Random.class || declaring == Date.class;
        }
        boolean makesTickingClock = declaring == Clock.class && name.startsWith("tick");
        return makesTickingClock || name.matches("now|dateNow|system.*|random.*|[gs]etDefault");
    }

    /** Whether {@code compareTo} may rightly disagree with {@code equals} for a class. */
    static boolean isLooselyOrdered(Class<?> type) {
        return LOOSELY_ORDERED.stream().anyMatch(loose -> loose.isAssignableFrom(type));
    }
}
