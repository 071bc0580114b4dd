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

/** What exploring knows of the JDK's own classes. */
final class Library {
    /** What stands in for the JDK's abstract types. */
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

    /**
     * Beside those of {@code java.time}, the classes that compute in memory and whose text says all
     * that they hold.
     */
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

    /** Those whose documentation says that their order is inconsistent with equals. */
    private static final List<Class<?>> LOOSELY_ORDERED =
            List.of(BigDecimal.class, Calendar.class, StringBuffer.class, StringBuilder.class);

    private Library() {}

    static boolean has(Class<?> type) {
        return type.getModule().isNamed() && type.getModule().getLayer() != null;
    }

    static boolean isValue(Class<?> type) {
        return VALUES.contains(type)
                || Charset.class.isAssignableFrom(type)
                || type.getPackageName().matches("java\\.time(\\.chrono|\\.temporal)?")
                        && !type.isHidden();
    }

    /**
     * May objects of this class be made up as arguments? Of the JDK's, only those that are known to
     * leave files, sockets, threads, processes and class loaders alone. Any other must not extend
     * one that might not.
     */
    static boolean isHarmless(Class<?> type) {
        if (has(type)) {
            return type.isEnum()
                    || isValue(type) && type != Charset.class
                    || type == Random.class
                    || type == Date.class;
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
     * Does it read the clock, the machine's settings or a source of chance? No test could repeat
     * that.
     */
    static boolean isUnsteady(Member member, int parameters) {
        Class<?> owner = member.getDeclaringClass();
        boolean isConstructor = member.getName().equals(owner.getName());
        return has(owner)
                && (member.getName().matches("now|dateNow|system.*|random.*|[gs]etDefault")
                        || owner == Clock.class && member.getName().startsWith("tick")
                        || isConstructor
                                && parameters == 0
                                && (owner == Random.class || owner == Date.class));
    }

    static boolean isLooselyOrdered(Class<?> type) {
        return LOOSELY_ORDERED.stream().anyMatch(each -> each.isAssignableFrom(type));
    }
}
