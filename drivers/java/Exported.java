package pertinent.driver;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.function.ThrowingSupplier;

/**
 * The helpers of exported tests, each of which a file gets a copy of if it uses it. They are no
 * part of the driver.
 */
final class Exported {
    interface ResultCheck {
        boolean passes(Object actual) throws ReflectiveOperationException;
    }

    /** Stands for whatever passes a check. */
    record Expected(String shown, ResultCheck check) {
        @Override
        public String toString() {
            return shown;
        }
    }

    static boolean matches(Object expected, Object result) {
        Object actual = Values.content(result);
        try {
            if (expected instanceof Expected own) {
                return own.check().passes(actual);
            }
            return Values.areEqual(
                    expected, expected instanceof String ? Values.textOf(actual) : actual);
        } catch (Values.Unfit | ReflectiveOperationException error) {
            return false;
        }
    }

    static void assertMatches(Object expected, Object actual) {
        assertTrue(
                matches(expected, actual),
                () ->
                        "expected "
                                + expected
                                + ", but got "
                                + Arrays.deepToString(new Object[] {actual}));
    }

    static void assertDiffers(Object unexpected, Object actual) {
        assertFalse(matches(unexpected, actual), () -> "did not expect " + actual);
    }

    /** The call must throw one of the exceptions, or return one of the values. */
    static void assertRefused(ThrowingSupplier<?> call, List<Class<?>> exceptions, Object... values)
            throws Throwable {
        Object result;
        try {
            result = call.get();
        } catch (Throwable error) {
            if (exceptions.stream().anyMatch(each -> each.isInstance(error))) {
                return;
            }
            throw error;
        }
        if (!matches(oneOf(values), result)) {
            fail("the call should have been refused");
        }
    }

    static void ignore(Object value) {
        // Only some expressions can stand as statements.
    }

    static Expected oneOf(Object... all) {
        return new Expected(
                "one of " + Arrays.toString(all),
                actual -> Arrays.stream(all).anyMatch(each -> matches(each, actual)));
    }

    static Expected anything() {
        return new Expected("anything", actual -> true);
    }

    static Expected nothing() {
        return new Expected("nothing", actual -> actual == null);
    }

    static Expected sameAs(Object value) {
        return new Expected(String.valueOf(value), actual -> actual == value);
    }

    static Expected equalTo(Object value) {
        return new Expected(String.valueOf(value), actual -> Values.areEqual(value, actual));
    }

    static Expected character(String text) {
        return new Expected(text, actual -> text.equals(Values.characterOf(actual)));
    }

    static Expected named(String name) {
        return new Expected(
                name, actual -> Values.folded(name).equals(Values.folded(Values.nameOf(actual))));
    }

    static Expected near(String digits, double tolerance) {
        BigDecimal value = new BigDecimal(digits);
        BigDecimal allowed =
                value.abs().max(BigDecimal.ONE).multiply(BigDecimal.valueOf(tolerance));
        return new Expected(
                digits,
                actual ->
                        actual != null
                                && actual.toString().matches("-?[\\d.]+(E.+)?")
                                && new BigDecimal(actual.toString())
                                                .subtract(value)
                                                .abs()
                                                .compareTo(allowed)
                                        <= 0);
    }

    static Expected inOrder(Object... items) {
        return new Expected(
                Arrays.toString(items),
                actual -> {
                    List<Object> all = Values.itemsOf(actual);
                    return all.size() == items.length
                            && IntStream.range(0, items.length)
                                    .allMatch(at -> matches(items[at], all.get(at)));
                });
    }

    static Expected inAnyOrder(Object... items) {
        return new Expected(
                Arrays.toString(items) + " in any order",
                actual -> {
                    List<Object> left = Values.itemsOf(actual);
                    for (Object item : items) {
                        left.remove(
                                IntStream.range(0, left.size())
                                        .filter(at -> matches(item, left.get(at)))
                                        .findFirst()
                                        .orElseThrow(Values.Unfit::new));
                    }
                    return left.isEmpty();
                });
    }

    static Expected bagOf(Object... items) {
        return new Expected(
                inAnyOrder(items).shown(),
                actual -> matches(inAnyOrder(items), Values.elementsOf(actual)));
    }

    static Expected mapOf(Object... pairs) {
        return inAnyOrder(pairs);
    }

    static Expected recordOf(List<String> fields, Object... parts) {
        return new Expected(
                Arrays.toString(parts),
                actual -> matches(inOrder(parts), Values.partsOf(actual, fields)));
    }

    static Expected tupleOf(Object... parts) {
        return recordOf(List.of(), parts);
    }

    /** What a stub does with one call in one state. */
    record StubRow(
            int state, String method, List<Object> arguments, int next, Callable<Object> answer) {}

    static Callable<Object> throwing(Class<?> type) {
        return () -> Values.exceptionOf(type, "the stub refuses this call");
    }

    /**
     * Skips a test in which a stub had no row for a call, whatever the program has made of that.
     */
    static final class StubSkipper implements TestExecutionExceptionHandler {
        private volatile String call;

        @Override
        public void handleTestExecutionException(ExtensionContext context, Throwable error)
                throws Throwable {
            assumeTrue(
                    call == null, "the stub has no answer to " + call + ": export the tests again");
            throw error;
        }
    }

    @RegisterExtension final StubSkipper stubSkipper = new StubSkipper();

    /**
     * An answer as a method of some type gives it. One that returns false to refuse returns true to
     * accept.
     */
    static Object delivered(Object answer, Class<?> type) throws Throwable {
        if (type != Object.class && type.isAssignableFrom(CompletableFuture.class)) {
            return answer instanceof Throwable error
                    ? CompletableFuture.failedFuture(error)
                    : CompletableFuture.completedFuture(answer);
        } else if (answer instanceof Throwable error) {
            throw error;
        } else if (type == Optional.class && !(answer instanceof Optional)) {
            return Optional.ofNullable(answer);
        }
        return answer != null ? answer : type == boolean.class ? (Object) true : Values.blank(type);
    }

    final class StubTable implements InvocationHandler {
        private final List<StubRow> rows;
        private int state;

        StubTable(StubRow... rows) {
            this.rows = List.of(rows);
        }

        synchronized Object answer(String method, List<Object> arguments) throws Exception {
            for (StubRow row : rows) {
                if (row.state() == state
                        && row.method().equals(method)
                        && row.arguments().size() <= arguments.size()
                        && matches(
                                inOrder(row.arguments().toArray()),
                                arguments.subList(0, row.arguments().size()))) {
                    state = row.next();
                    return row.answer().call();
                }
            }
            stubSkipper.call = method + arguments;
            throw new IllegalStateException("the stub has no answer");
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            if (method.getDeclaringClass() == Object.class) {
                return "equals".equals(method.getName())
                        ? (Object) (proxy == given[0])
                        : method.invoke(this);
            } else if (method.isDefault()
                    && rows.stream().noneMatch(row -> row.method().equals(method.getName()))) {
                return InvocationHandler.invokeDefault(proxy, method, given);
            }
            return delivered(
                    answer(method.getName(), given == null ? List.of() : Arrays.asList(given)),
                    method.getReturnType());
        }
    }

    <T> T tableStub(Class<T> type, StubRow... rows) {
        return type.cast(
                Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {type}, new StubTable(rows)));
    }

    /** The test's own call of a stub, whose interface need not have the method. */
    static Object askStub(Object stub, String method, Object... arguments) throws Exception {
        return ((StubTable) Proxy.getInvocationHandler(stub))
                .answer(method, Arrays.asList(arguments));
    }
}
