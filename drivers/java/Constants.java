package pertinent.driver;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;

/**
 * The values of a type that need no call: its constant fields, or functions. Each has the source by
 * which a test gets it.
 *
 * <p>A class cannot be blamed for what a bad function makes it do. So each one is pure and never
 * gives null, an order agrees with equality, and a relation between two values is equality.
 */
record Constants(Spelling spelling) {
    /** An enumeration may have hundreds of members, which would seldom meet each other. */
    private static final int MOST_MEMBERS = 40;

    /** A lambda that gives a fixed value gives the first of these that fits. */
    private static final List<Constant> SAMPLES =
            List.of(
                    new Constant("1", 1),
                    new Constant("\"a\"", "a"),
                    new Constant("'a'", 'a'),
                    new Constant("1L", 1L),
                    new Constant("(short) 1", (short) 1),
                    new Constant("(byte) 1", (byte) 1),
                    new Constant("1.0", 1.0),
                    new Constant("1.0f", 1.0f));

    /**
     * A value with its source. The holder is the value, or the field that has it. A field is read
     * only when it is used, since that runs its class's initialiser.
     */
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
                    default -> textOf(proxy);
                };
            }
            return method.isDefault()
                    ? InvocationHandler.invokeDefault(proxy, method, given)
                    : body.apply(given);
        }

        /** The high bit gives the hash enough digits for {@link Exceptions#steady} to remove it. */
        private static String textOf(Object proxy) {
            return "Lambda@" + Integer.toHexString(System.identityHashCode(proxy) | 1 << 30);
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

    /** The first of a class's {@link #fields}, as constants. */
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

        Method method = functionalMethod(raw);
        if (method == null) {
            return List.of();
        }
        List<Constant> functions = new ArrayList<>();
        for (Lambda lambda : lambdas(type, method)) {
            Object proxy = Proxy.newProxyInstance(Overlay.loader(), new Class<?>[] {raw}, lambda);
            functions.add(new Constant(spelling.cast(raw, lambda.source()), proxy));
        }
        return functions;
    }

    /** Is it one of the JDK's interfaces that ask nothing particular of their function? */
    private static boolean isGeneral(Class<?> type) {
        return "java.util.function".equals(type.getPackageName())
                || type == Runnable.class
                || type == Callable.class;
    }

    /** The one abstract method of an interface that a lambda can implement, or else null. */
    private static Method functionalMethod(Class<?> type) {
        if (!type.isInterface() || type.isSealed() || type.isAnnotation()) {
            return null;
        }

        List<Method> abstractMethods = new ArrayList<>();
        for (Method method : type.getMethods()) {
            boolean isInPublicType = Modifier.isPublic(method.getDeclaringClass().getModifiers());
            if (method.isDefault() && !isInPublicType) {
                // A proxy could not run it.
                return null;
            }
            if (Modifier.isAbstract(method.getModifiers()) && !Protocols.isOfObject(method)) {
                abstractMethods.add(method);
            }
        }
        if (abstractMethods.size() != 1) {
            return null;
        }

        Method method = abstractMethods.get(0);
        Class<?> declaring = method.getDeclaringClass();
        // The JDK's other interfaces have duties, as an executor has to run its task.
        boolean hasDuties = Library.has(declaring) && !isGeneral(declaring);
        // A lambda cannot be generic.
        return hasDuties || method.getTypeParameters().length > 0 ? null : method;
    }

    /** The parameters of a lambda, and its arrow. No variable of a test starts with `_`. */
    private static String head(int parameterCount) {
        List<String> names = new ArrayList<>();
        for (int index = 0; index < parameterCount; index++) {
            names.add("_" + (char) ('a' + index % 26) + "_".repeat(index / 26));
        }
        return (parameterCount == 1 ? "_a" : "(" + String.join(", ", names) + ")") + " -> ";
    }

    private List<Lambda> lambdas(JavaType type, Method method) {
        JavaType declaring = type.as(method.getDeclaringClass());
        Class<?> result =
                declaring.resolve(method.getGenericReturnType(), method.getReturnType()).raw();
        int count = method.getParameterCount();
        String head = head(count);
        String objects = spelling.name(Objects.class);

        if (result == void.class) {
            return List.of(new Lambda(head + "{}", given -> null));
        } else if (count == 2 && JavaType.boxed(result) == Boolean.class) {
            String source = head + objects + ".equals(_a, _b)";
            return List.of(new Lambda(source, given -> Objects.equals(given[0], given[1])));
        } else if (count == 2 && result == int.class && !isGeneral(type.raw())) {
            // It may well be an order.
            return List.of();
        }

        Class<?> first = void.class;
        if (count > 0) {
            Class<?> erased = method.getParameterTypes()[0];
            first = declaring.resolve(method.getGenericParameterTypes()[0], erased).raw();
        }
        return valueLambdas(head, first, result);
    }

    /** Lambdas that give their first argument, a fixed value, or something of an integer. */
    private List<Lambda> valueLambdas(String head, Class<?> first, Class<?> result) {
        Class<?> boxedResult = JavaType.boxed(result);
        List<Constant> samples = samples(boxedResult);
        List<Lambda> lambdas = new ArrayList<>();

        if (!samples.isEmpty() && first == result) {
            Constant fallback = samples.get(0);
            String body =
                    first.isPrimitive() ? "_a" : "_a == null ? " + fallback.source() + " : _a";
            lambdas.add(
                    new Lambda(
                            head + body, given -> given[0] == null ? fallback.holder() : given[0]));
        }
        for (Constant sample : samples) {
            lambdas.add(new Lambda(head + sample.source(), given -> sample.holder()));
        }

        if (first == Object.class && boxedResult == Boolean.class) {
            lambdas.add(
                    new Lambda(
                            head + "_a instanceof Integer && (Integer) _a % 2 == 0",
                            given -> given[0] instanceof Integer number && number % 2 == 0));
        } else if (first == Object.class && boxedResult.isAssignableFrom(Integer.class)) {
            lambdas.add(
                    new Lambda(
                            head + "_a instanceof Integer ? (Integer) _a % 3 : 0",
                            given -> given[0] instanceof Integer number ? number % 3 : 0));
        }
        return lambdas;
    }

    /** The fixed values that a lambda may give as a class. */
    private List<Constant> samples(Class<?> boxed) {
        if (boxed == Boolean.class) {
            return List.of(new Constant("true", true), new Constant("false", false));
        } else if (boxed == BigInteger.class || boxed == BigDecimal.class) {
            String source = "new " + spelling.name(boxed) + "(\"1\")";
            return List.of(new Constant(source, Numbers.convert(BigDecimal.ONE, boxed)));
        }
        return SAMPLES.stream()
                .filter(sample -> boxed.isInstance(sample.holder()))
                .limit(1)
                .toList();
    }
}
