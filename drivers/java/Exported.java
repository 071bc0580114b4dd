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
 * The helpers of exported JUnit tests. They are no part of the driver.
 *
 * <p>A test file gets a copy of each member that it uses, from here and from {@link Values}. The
 * exporter cuts this class at each blank line that is followed by a member.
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

    /** Whether a result, or the content of an optional one, is what a test expects. */
    static boolean matches(Object expected, Object result) {
        Object actual = Values.content(result);
        try {
            if (expected instanceof Expected pattern) {
                return pattern.check().passes(actual);
            }
            if (expected instanceof String) {
                return Values.areEqual(expected, Values.textOf(actual));
            }
            return Values.areEqual(expected, actual);
        } catch (Values.Unfit | ReflectiveOperationException error) {
            return false;
        }
    }

    static void assertMatches(Object expected, Object actual) {
        // Inside an array, a result that is itself an array shows its items.
        Object[] shown = {actual};
        assertTrue(
                matches(expected, actual),
                () -> "expected " + expected + ", but got " + Arrays.deepToString(shown));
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
            if (exceptions.stream().anyMatch(type -> type.isInstance(error))) {
                return;
            }
            throw error;
        }
        if (!matches(oneOf(values), result)) {
            fail("the call should have been refused");
        }
    }

    /** Lets any expression stand as a statement. */
    static void ignore(Object value) {
        // The expression has been evaluated, which is all that is wanted.
    }

    static Expected oneOf(Object... allowed) {
        return new Expected(
                "one of " + Arrays.toString(allowed),
                actual -> Arrays.stream(allowed).anyMatch(expected -> matches(expected, actual)));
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

    /** A constant, as a string or as a member of an enumeration, in any letter case. */
    static Expected named(String name) {
        return new Expected(
                name, actual -> Values.folded(name).equals(Values.folded(Values.nameOf(actual))));
    }

    /** A number within the tolerance, which is absolute up to 1 and relative above. */
    static Expected near(String digits, double tolerance) {
        BigDecimal value = new BigDecimal(digits);
        BigDecimal allowed =
                value.abs().max(BigDecimal.ONE).multiply(BigDecimal.valueOf(tolerance));
        ResultCheck check =
                actual -> {
                    if (actual == null || !actual.toString().matches("-?[\\d.]+(E.+)?")) {
                        return false;
                    }
                    BigDecimal error = new BigDecimal(actual.toString()).subtract(value).abs();
                    return error.compareTo(allowed) <= 0;
                };
        return new Expected(digits, check);
    }

    static Expected inOrder(Object... items) {
        ResultCheck check =
                actual -> {
                    List<Object> found = Values.itemsOf(actual);
                    return found.size() == items.length
                            && IntStream.range(0, items.length)
                                    .allMatch(index -> matches(items[index], found.get(index)));
                };
        return new Expected(Arrays.toString(items), check);
    }

    static Expected inAnyOrder(Object... items) {
        ResultCheck check =
                actual -> {
                    List<Object> unmatched = Values.itemsOf(actual);
                    for (Object item : items) {
                        if (!removeFirstMatch(item, unmatched)) {
                            return false;
                        }
                    }
                    return unmatched.isEmpty();
                };
        return new Expected(Arrays.toString(items) + " in any order", check);
    }

    static boolean removeFirstMatch(Object expected, List<Object> candidates) {
        for (int index = 0; index < candidates.size(); index++) {
            if (matches(expected, candidates.get(index))) {
                candidates.remove(index);
                return true;
            }
        }
        return false;
    }

    /** These items in any order, or a map from them to their counts. */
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

    /** The answer of a stub that refuses a call with an exception of this type. */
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

    @RegisterExtension // This stays on a separate line, since the exporter skips annotations.
    final StubSkipper stubSkipper = new StubSkipper();

    /** Gives a stub's answer in the way that a method with this return type would. */
    static Object delivered(Object answer, Class<?> type) throws Throwable {
        if (type != Object.class && type.isAssignableFrom(CompletableFuture.class)) {
            return answer instanceof Throwable error
                    ? CompletableFuture.failedFuture(error)
                    : CompletableFuture.completedFuture(answer);
        }
        if (answer instanceof Throwable error) {
            throw error;
        }
        if (type == Optional.class && !(answer instanceof Optional)) {
            return Optional.ofNullable(answer);
        }
        if (answer != null) {
            return answer;
        }
        // A method that returns false to refuse returns true to accept.
        return type == boolean.class ? Boolean.TRUE : Values.blank(type);
    }

    /** Stands in for a collaborator, and answers its calls from a table. */
    final class StubTable implements InvocationHandler {
        private final List<StubRow> rows;
        private int state;

        StubTable(StubRow... rows) {
            this.rows = List.of(rows);
        }

        synchronized Object answer(String method, List<Object> arguments) throws Exception {
            for (StubRow row : rows) {
                if (row.state() == state && row.method().equals(method) && takes(row, arguments)) {
                    state = row.next();
                    return row.answer().call();
                }
            }
            stubSkipper.call = method + arguments;
            throw new IllegalStateException("the stub has no answer");
        }

        /** A method may take more arguments than the specification speaks of. */
        private boolean takes(StubRow row, List<Object> arguments) {
            int count = row.arguments().size();
            return count <= arguments.size()
                    && matches(inOrder(row.arguments().toArray()), arguments.subList(0, count));
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            String name = method.getName();
            if (method.getDeclaringClass() == Object.class) {
                return "equals".equals(name) ? (Object) (proxy == given[0]) : method.invoke(this);
            }
            if (method.isDefault() && rows.stream().noneMatch(row -> row.method().equals(name))) {
                return InvocationHandler.invokeDefault(proxy, method, given);
            }

            List<Object> arguments = given == null ? List.of() : Arrays.asList(given);
            return delivered(answer(name, arguments), method.getReturnType());
        }
    }

    <T> T tableStub(Class<T> type, StubRow... rows) {
        Class<?>[] interfaces = {type};
        ClassLoader loader = getClass().getClassLoader();
        return type.cast(Proxy.newProxyInstance(loader, interfaces, new StubTable(rows)));
    }

    /** Lets the test itself call a stub, whose interface need not have the method. */
    static Object askStub(Object stub, String method, Object... arguments) throws Exception {
        return ((StubTable) Proxy.getInvocationHandler(stub))
                .answer(method, Arrays.asList(arguments));
    }
}
