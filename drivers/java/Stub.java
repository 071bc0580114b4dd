package pertinent.driver;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.util.ArrayList;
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

    Stub(int handle, Json definition, Channel channel, Scope scope, Handles handles, Exceptions exceptions) {
        this.handle = handle;
        this.definition = definition;
        this.channel = channel;
        this.scope = scope;
        this.handles = handles;
        this.exceptions = exceptions;
    }

    /** The object to pass for a parameter. */
    Object as(Class<?> parameter) {
        String named = definition.text("implementation");
        Class<?> type = named.isEmpty() ? parameter : scope.type(named);
        if (!type.isInterface()) {
            throw new SetUpError("a stub can stand only for an interface, which `" + type.getName() + "` is not");
        }
        return proxies.computeIfAbsent(type,
            key -> Proxy.newProxyInstance(Stub.class.getClassLoader(), new Class<?>[] {key}, this));
    }

    boolean is(Object value) {
        return Proxy.isProxyClass(value.getClass()) && Proxy.getInvocationHandler(value) == this;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        List<Json> methods = definition.get("methods").items();
        int found = -1;
        for (int at = 0; at < methods.size(); at++) {
            // A method may take more than the specification speaks of, but one that takes just that comes first.
            int count = methods.get(at).get("parameters").items().size();
            boolean suits = found < 0 ? count <= method.getParameterCount() : count == method.getParameterCount();
            found = suits && methods.get(at).get("names").texts().contains(method.getName()) ? at : found;
        }
        if (found >= 0) {
            return play(found, method, arguments);
        }
        if (method.getDeclaringClass() == Object.class) {
            return switch (method.getName()) {
                case "equals" -> proxy == arguments[0];
                case "hashCode" -> handle;
                default -> "stub " + handle;
            };
        }
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        throw new SetUpError("the program calls `" + method.getName() + "`, which the stub's specification lacks");
    }

    private Object play(int position, Method method, Object[] arguments) throws Throwable {
        Json own = definition.get("methods").items().get(position);
        List<Object> wire = new ArrayList<>();
        try {
            for (Json shape : own.get("parameters").items()) {
                wire.add(Encoder.encode(Form.ofResult(shape, JavaType.OBJECT, scope), arguments[wire.size()], handles));
            }
        } catch (Encoder.Unfit unfit) {
            wire = null;
        }
        Json answer = channel.ask(Json.object("stub", Json.object("handle", handle, "method", position, "arguments", wire)));
        JavaType type = JavaType.of(method.getGenericReturnType());
        boolean isFuture = type.raw() != Object.class && type.raw().isAssignableFrom(CompletableFuture.class);
        if (!answer.has("raise")) {
            Object value = result(answer, own.get("result"), isFuture ? type.argument(0) : type);
            return isFuture ? CompletableFuture.completedFuture(value) : value;
        }
        Throwable error = exceptions.make(answer.text("raise"), answer.text("message"));
        if (isFuture) {
            return CompletableFuture.failedFuture(error);
        }
        throw error;
    }

    private Object result(Json answer, Json shape, JavaType type) throws ReflectiveOperationException {
        Object literal = answer.get("literal").value();
        if (literal != null) {
            return literal instanceof Long number ? Numbers.convert(BigDecimal.valueOf(number), type.raw()) : literal;
        }
        if (answer.has("literal") || shape.isNull()) {
            // A method that returns false to refuse returns true to accept.
            return JavaType.boxed(type.raw()) == Boolean.class && !answer.has("literal") ? Boolean.TRUE
                : Form.isOptional(type.raw()) ? Decoder.option(List.of(), type.raw()) : JavaType.blank(type.raw());
        }
        if (Form.isOptional(type.raw()) && !"option".equals(shape.text("shape"))) {
            Form option = Form.ofArgument(new Json(Json.object("shape", "option", "item", shape.value())), type, scope);
            return Decoder.decode(option, new Json(List.of(answer.get("value").value())), handles);
        }
        return Decoder.decode(Form.ofArgument(shape, type, scope), answer.get("value"), handles);
    }
}
