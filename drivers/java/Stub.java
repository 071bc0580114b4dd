package pertinent.driver;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Stands in for a collaborator of the program, as a proxy for an interface.
 *
 * <p>A stub has no behaviour. It sends each call that it gets to pertinent, which answers from the
 * specification of the stub's class. Its definition has a description of each method of that class,
 * with the names that the method answers to (see docs/protocol.md).
 */
final class Stub implements InvocationHandler {
    private final int handle;
    private final Json definition;
    private final Channel channel;
    private final Scope scope;
    private final Handles handles;
    private final Exceptions exceptions;

    /** The proxy for each interface that the stub has been passed as. */
    private final Map<Class<?>, Object> proxies = new HashMap<>();

    /** Each of those interfaces with its type arguments. */
    private final Map<Class<?>, JavaType> types = new HashMap<>();

    Stub(
            int handle,
            Json definition,
            Channel channel,
            Scope scope,
            Handles handles,
            Exceptions exceptions) {
        this.handle = handle;
        this.definition = definition;
        this.channel = channel;
        this.scope = scope;
        this.handles = handles;
        this.exceptions = exceptions;
    }

    /**
     * Whether a description covers a method, which may take more than the specification speaks of.
     */
    private static boolean covers(Json description, Method method) {
        return description.get("names").texts().contains(method.getName())
                && parameterCount(description) <= method.getParameterCount();
    }

    private static int parameterCount(Json description) {
        return description.get("parameters").items().size();
    }

    /** The method of an interface that a description is likeliest to mean, or null. */
    static Method counterpart(Json description, Class<?> type) {
        return Arrays.stream(type.getMethods())
                .filter(method -> covers(description, method))
                .min(
                        Comparator.comparing(Method::getParameterCount)
                                .thenComparing(Method::toString))
                .orElse(null);
    }

    /** The return type of a method, with the type arguments of its interface filled in. */
    static JavaType returned(JavaType type, Method method) {
        return type.as(method.getDeclaringClass()).resolve(method.getGenericReturnType());
    }

    private static boolean isFuture(JavaType type) {
        return type.raw() != Object.class && type.raw().isAssignableFrom(CompletableFuture.class);
    }

    /** A result's type without a future around it, nor an optional that its shape does not have. */
    static JavaType plain(JavaType type, Json shape) {
        JavaType inner = isFuture(type) ? type.argument(0) : type;
        return "option".equals(shape.text("shape")) ? inner : inner.content();
    }

    /** The proxy to pass for a parameter. It has the interface that the binding names, if any. */
    Object as(JavaType parameter) {
        String named = definition.text("implementation");
        Class<?> raw = named.isEmpty() ? parameter.raw() : scope.type(named);
        if (!raw.isInterface()) {
            throw new SetUpError(
                    "a stub can stand only for an interface, which `" + raw.getName() + "` is not");
        }

        types.put(raw, raw == parameter.raw() ? parameter : JavaType.of(raw));
        if (!proxies.containsKey(raw)) {
            proxies.put(raw, Proxy.newProxyInstance(Overlay.loader(), new Class<?>[] {raw}, this));
        }
        return proxies.get(raw);
    }

    /** Whether a value is one of this stub's proxies. */
    boolean is(Object value) {
        return Proxy.isProxyClass(value.getClass()) && Proxy.getInvocationHandler(value) == this;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        List<Json> descriptions = definition.get("methods").items();
        Json description = bestDescription(descriptions, method);
        if (description == null && method.getDeclaringClass() == Object.class) {
            return switch (method.getName()) {
                case "equals" -> proxy == arguments[0];
                case "hashCode" -> handle;
                default -> "stub " + handle;
            };
        }
        if (description == null && method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }

        try {
            if (description == null) {
                throw new SetUpError("it has no `" + method.getName() + "`");
            }
            JavaType type = returned(types.get(proxy.getClass().getInterfaces()[0]), method);
            Json answer = ask(descriptions.indexOf(description), encode(description, arguments));
            return deliver(answer, description.get("result"), type);
        } catch (SetUpError error) {
            // The program may catch what is thrown here, so the driver is told as well.
            exceptions.lack = error.getMessage();
            throw error;
        }
    }

    /**
     * The description that covers a method, or null. One whose first name it has is best, and then
     * the one with most parameters.
     */
    private static Json bestDescription(List<Json> descriptions, Method method) {
        Comparator<Json> byFirstName =
                Comparator.comparing(
                        description ->
                                description.get("names").texts().get(0).equals(method.getName()));
        return descriptions.stream()
                .filter(description -> covers(description, method))
                .max(byFirstName.thenComparing(Stub::parameterCount))
                .orElse(null);
    }

    /** The JSON of a call's arguments, or null if they do not have their shapes. */
    private List<Object> encode(Json description, Object[] arguments)
            throws ReflectiveOperationException {
        List<Json> shapes = description.get("parameters").items();
        List<Object> wire = new ArrayList<>();
        try {
            for (int index = 0; index < shapes.size(); index++) {
                TypedShape shape = TypedShape.ofResult(shapes.get(index), JavaType.OBJECT, scope);
                wire.add(Encoder.encode(shape, arguments[index], handles));
            }
            return wire;
        } catch (Values.Unfit unfit) {
            return null;
        }
    }

    private Json ask(int method, List<Object> arguments) {
        Object call = Json.object("handle", handle, "method", method, "arguments", arguments);
        return channel.ask(Json.object("stub", call));
    }

    /** Returns or throws what pertinent has answered, as a method with this return type would. */
    private Object deliver(Json answer, Json shape, JavaType type) throws Throwable {
        if (answer.has("raise")) {
            Throwable error = exceptions.make(answer.text("raise"), answer.text("message"));
            if (isFuture(type)) {
                return CompletableFuture.failedFuture(error);
            }
            throw error;
        }

        if (isFuture(type)) {
            return CompletableFuture.completedFuture(result(answer, shape, type.argument(0)));
        }
        return result(answer, shape, type);
    }

    /**
     * The value of an answer. A {@code literal} is a sentinel, by which the stub refuses the call.
     */
    private Object result(Json answer, Json shape, JavaType type)
            throws ReflectiveOperationException {
        if (answer.has("literal")) {
            Object literal = answer.get("literal").value();
            if (literal instanceof Long number) {
                return Numbers.convert(BigDecimal.valueOf(number), type.raw());
            }
            return literal == null ? nothing(type.raw()) : literal;
        }
        if (shape.isNull()) {
            // A method that returns false to refuse returns true to accept.
            return JavaType.boxed(type.raw()) == Boolean.class ? Boolean.TRUE : nothing(type.raw());
        }

        JavaType plain = plain(type, shape);
        Object value =
                Decoder.decode(
                        TypedShape.ofArgument(shape, plain, scope), answer.get("value"), handles);
        return plain.equals(type) ? value : Decoder.option(List.of(value), type.raw());
    }

    /** An empty optional, or else the value that a field of the type starts with. */
    private static Object nothing(Class<?> type) throws ReflectiveOperationException {
        return TypedShape.isOptional(type) ? Decoder.option(List.of(), type) : Values.blank(type);
    }
}
