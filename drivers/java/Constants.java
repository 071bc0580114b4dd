package pertinent.driver;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;

/**
 * The values of a type that need no call: its members, or functions.
 *
 * <p>A class cannot be blamed for what a bad function makes it do. So each one is pure and never
 * gives null, an order agrees with equality, and a relation between two values is equality.
 */
record Constants(Spelling spelling) {
    private static final int MOST_MEMBERS = 40;

    /** A field is read only when it is used, since that runs its class's initialiser. */
    record Constant(String source, Object holder) {
        Object value() throws IllegalAccessException {
            return holder instanceof Field field ? field.get(null) : holder;
        }
    }

    /** Stands for the lambda with this source, which would take the compiler a second to make. */
    record Lambda(String source, Function<Object[], Object> body) implements InvocationHandler {
        @Override
        @SuppressWarnings("PMD.CompareObjectsWithEquals")
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            if (method.getDeclaringClass() == Object.class) {
                return switch (method.getName()) {
                    case "equals" -> proxy == given[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    default ->
                            "Lambda@"
                                    + Integer.toHexString(System.identityHashCode(proxy) | 1 << 30);
                };
            }
            return method.isDefault()
                    ? InvocationHandler.invokeDefault(proxy, method, given)
                    : body.apply(given);
        }
    }

    /** The constants that a class has of its own type. */
    List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Field field : type.getFields()) {
            boolean isConstant =
                    Modifier.isStatic(field.getModifiers())
                            && Modifier.isFinal(field.getModifiers());
            if (isConstant && field.getType() == type && field.trySetAccessible()) {
                fields.add(field);
            }
        }
        return fields;
    }

    List<Constant> members(Class<?> type) {
        return fields(type).stream()
                .limit(MOST_MEMBERS)
                .map(field -> new Constant(spelling.name(type) + "." + field.getName(), field))
                .toList();
    }

    /**
     * Empty if it is no functional interface, or one for which no function is known to be harmless.
     */
    List<Constant> functions(JavaType type) {
        Class<?> raw = type.raw();
        if (raw == Comparator.class) {
            String start = spelling.cast(raw, spelling.name(raw));
            return List.of(
                    new Constant(start + ".naturalOrder()", Comparator.naturalOrder()),
                    new Constant(start + ".reverseOrder()", Comparator.reverseOrder()));
        }
        Method method = onlyMethod(raw);
        List<Constant> all = new ArrayList<>();
        for (Lambda lambda : method == null ? List.<Lambda>of() : lambdas(type, method)) {
            Object proxy = Proxy.newProxyInstance(Overlay.loader(), new Class<?>[] {raw}, lambda);
            all.add(new Constant(spelling.cast(raw, lambda.source()), proxy));
        }
        return all;
    }

    private static boolean isGeneral(Class<?> type) {
        return "java.util.function".equals(type.getPackageName())
                || type == Runnable.class
                || type == Callable.class;
    }

    private static Method onlyMethod(Class<?> type) {
        if (!type.isInterface() || type.isSealed() || type.isAnnotation()) {
            return null;
        }
        List<Method> open = new ArrayList<>();
        for (Method method : type.getMethods()) {
            if (method.isDefault()
                    && !Modifier.isPublic(method.getDeclaringClass().getModifiers())) {
                // A proxy could not run it.
                return null;
            } else if (Modifier.isAbstract(method.getModifiers())
                    && !Protocols.isOfObject(method)) {
                open.add(method);
            }
        }
        // The JDK's other interfaces have duties, as an executor has to run its task.
        open.removeIf(
                each ->
                        open.size() == 1
                                && (each.getTypeParameters().length > 0
                                        || Library.has(each.getDeclaringClass())
                                                && !isGeneral(each.getDeclaringClass())));
        return open.size() == 1 ? open.get(0) : null;
    }

    private List<Lambda> lambdas(JavaType type, Method method) {
        JavaType declaring = type.as(method.getDeclaringClass());
        Class<?> result =
                declaring.resolve(method.getGenericReturnType(), method.getReturnType()).raw();
        int count = method.getParameterCount();
        Class<?> first =
                count == 0
                        ? void.class
                        : declaring
                                .resolve(
                                        method.getGenericParameterTypes()[0],
                                        method.getParameterTypes()[0])
                                .raw();
        // No variable of a test starts with an underscore.
        List<String> names = new ArrayList<>();
        while (names.size() < count) {
            names.add("_" + (char) ('a' + names.size() % 26) + "_".repeat(names.size() / 26));
        }
        String head = (count == 1 ? "_a" : "(" + String.join(", ", names) + ")") + " -> ";
        String objects = spelling.name(Objects.class);
        boolean isTest = JavaType.boxed(result) == Boolean.class;
        List<Lambda> all = new ArrayList<>();
        if (result == void.class) {
            return List.of(new Lambda(head + "{}", given -> null));
        } else if (count == 2 && isTest) {
            return List.of(
                    new Lambda(
                            head + objects + ".equals(_a, _b)",
                            given -> Objects.equals(given[0], given[1])));
        } else if (count == 2 && result == int.class && !isGeneral(type.raw())) {
            // It may well be an order.
            return List.of();
        }
        List<Object> samples = samples(result);
        for (Object sample : samples) {
            all.add(new Lambda(head + spelling.literal(sample), given -> sample));
        }
        if (!samples.isEmpty() && first == result) {
            Object sample = samples.get(0);
            String body =
                    first.isPrimitive()
                            ? "_a"
                            : "_a == null ? " + spelling.literal(sample) + " : _a";
            all.add(0, new Lambda(head + body, given -> given[0] == null ? sample : given[0]));
        }
        if (first == Object.class && isTest) {
            String body = "_a instanceof Integer && (Integer) _a % 2 == 0";
            all.add(
                    new Lambda(
                            head + body,
                            given -> given[0] instanceof Integer number && number % 2 == 0));
        } else if (first == Object.class
                && JavaType.boxed(result).isAssignableFrom(Integer.class)) {
            String body = "_a instanceof Integer ? (Integer) _a % 3 : 0";
            all.add(
                    new Lambda(
                            head + body,
                            given -> given[0] instanceof Integer number ? number % 3 : 0));
        }
        return all;
    }

    private static List<Object> samples(Class<?> type) {
        Class<?> boxed = JavaType.boxed(type);
        if (Numbers.FOR_INTEGERS.contains(boxed)) {
            return List.of(Numbers.convert(BigDecimal.ONE, boxed));
        }
        return boxed == Boolean.class
                ? List.of(true, false)
                : Arrays.<Object>asList(1, "a", 'a').stream()
                        .filter(boxed::isInstance)
                        .limit(1)
                        .toList();
    }
}
