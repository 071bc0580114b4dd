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

/** Stands in for a supplier, and asks pertinent what each call of its interface is to do. */
final class Stub implements InvocationHandler {
    private final int handle;
    private final Json definition;
    private final Channel channel;
    private final Scope scope;
    private final Handles handles;
    private final Exceptions exceptions;

    /** For each interface that it has been passed as. */
    private final Map<Class<?>, Object> proxies = new HashMap<>();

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

    /** A method may take more than the specification speaks of. */
    private static boolean plays(Json own, Method method) {
        return own.get("names").texts().contains(method.getName())
                && own.get("parameters").items().size() <= method.getParameterCount();
    }

    /** The method of an interface that one of a definition's is likeliest to be, or null. */
    static Method counterpart(Json own, Class<?> type) {
        return Arrays.stream(type.getMethods())
                .filter(method -> plays(own, method))
                .min(
                        Comparator.comparing(Method::getParameterCount)
                                .thenComparing(Method::toString))
                .orElse(null);
    }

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

    /** The object to pass for a parameter. */
    Object as(JavaType parameter) {
        String named = definition.text("implementation");
        JavaType type =
                named.isEmpty() || scope.type(named) == parameter.raw()
                        ? parameter
                        : JavaType.of(scope.type(named));
        if (!type.raw().isInterface()) {
            throw new SetUpError(
                    "a stub can stand only for an interface, which `"
                            + type.raw().getName()
                            + "` is not");
        }
        types.put(type.raw(), type);
        return proxies.computeIfAbsent(
                type.raw(),
                key -> Proxy.newProxyInstance(Overlay.loader(), new Class<?>[] {key}, this));
    }

    boolean is(Object value) {
        return Proxy.isProxyClass(value.getClass()) && Proxy.getInvocationHandler(value) == this;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        List<Json> methods = definition.get("methods").items();
        Json own =
                methods.stream()
                        .filter(each -> plays(each, method))
                        .max(
                                Comparator.comparing(
                                                (Json each) ->
                                                        each.get("names")
                                                                        .texts()
                                                                        .indexOf(method.getName())
                                                                == 0)
                                        .thenComparing(
                                                each -> each.get("parameters").items().size()))
                        .orElse(null);
        if (own == null && method.getDeclaringClass() == Object.class) {
            return switch (method.getName()) {
                case "equals" -> proxy == arguments[0];
                case "hashCode" -> handle;
                default -> "stub " + handle;
            };
        }
        if (own == null && method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        try {
            if (own == null) {
                throw new SetUpError("it has no `" + method.getName() + "`");
            }
            return play(
                    own,
                    methods.indexOf(own),
                    returned(types.get(proxy.getClass().getInterfaces()[0]), method),
                    arguments);
        } catch (SetUpError error) {
            // The program may catch what is thrown here.
            exceptions.lack = error.getMessage();
            throw error;
        }
    }

    private Object play(Json own, int position, JavaType type, Object[] arguments)
            throws Throwable {
        List<Object> wire = new ArrayList<>();
        try {
            for (Json shape : own.get("parameters").items()) {
                wire.add(
                        Encoder.encode(
                                Form.ofResult(shape, JavaType.OBJECT, scope),
                                arguments[wire.size()],
                                handles));
            }
        } catch (Values.Unfit unfit) {
            wire = null;
        }
        Json answer =
                channel.ask(
                        Json.object(
                                "stub",
                                Json.object(
                                        "handle", handle, "method", position, "arguments", wire)));
        if (!answer.has("raise")) {
            Object value =
                    result(answer, own.get("result"), isFuture(type) ? type.argument(0) : type);
            return isFuture(type) ? CompletableFuture.completedFuture(value) : value;
        }
        Throwable error = exceptions.make(answer.text("raise"), answer.text("message"));
        if (isFuture(type)) {
            return CompletableFuture.failedFuture(error);
        }
        throw error;
    }

    private Object result(Json answer, Json shape, JavaType type)
            throws ReflectiveOperationException {
        Object literal = answer.get("literal").value();
        if (literal != null) {
            return literal instanceof Long number
                    ? Numbers.convert(BigDecimal.valueOf(number), type.raw())
                    : literal;
        }
        if (answer.has("literal") || shape.isNull()) {
            // A method that returns false to refuse returns true to accept.
            return JavaType.boxed(type.raw()) == Boolean.class && !answer.has("literal")
                    ? Boolean.TRUE
                    : Form.isOptional(type.raw())
                            ? Decoder.option(List.of(), type.raw())
                            : Values.blank(type.raw());
        }
        JavaType plain = plain(type, shape);
        Object value =
                Decoder.decode(Form.ofArgument(shape, plain, scope), answer.get("value"), handles);
        return plain.equals(type) ? value : Decoder.option(List.of(value), type.raw());
    }
}
