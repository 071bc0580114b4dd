package pertinent.driver;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.BaseStream;

/**
 * Answers the requests of docs/protocol.md.
 *
 * <p>A definition is a numbered piece of the binding's source. {@link Generator} compiles them all
 * into one class, with a method for each. A handle is the number by which pertinent refers to an
 * object, and a sentinel is a result by which the program refuses a call.
 */
final class Driver {
    private static final int PROTOCOL = 1;
    private static final List<String> CAPABILITIES =
            List.of("describe", "objects", "captured", "stubs", "explore", "load", "unload");
    private static final List<String> COLLECTION_SHAPES = List.of("list", "set", "bag", "map");

    private final Channel channel;
    private final Cache cache;
    private Scope scope = new Scope();
    private Handles handles = new Handles();
    private final List<Performer> performers = new ArrayList<>();
    private Exceptions exceptions;
    private Rehearsals rehearsals;

    /** The class that the definitions have been compiled into. */
    private Class<?> compiled;

    /**
     * The object of that class for the current test. Its fields are the variables of the set-up.
     */
    private Object instance;

    /**
     * What it takes to perform a definition.
     *
     * @param method takes the receiver, and then the parameters
     * @param result null if the result is ignored
     */
    private record Performer(
            Json definition, Method method, List<TypedShape> parameters, TypedShape result) {}

    Driver(Channel channel, Path folder) {
        this.channel = channel;
        this.cache = new Cache(folder);
    }

    /** Carries out a request, or answers with the error that has stopped it. */
    void serve(Json request) {
        try {
            carryOut(request);
        } catch (SetUpError error) {
            channel.send(error.answer());
        } catch (IOException
                | ReflectiveOperationException
                | RuntimeException
                | LinkageError error) {
            channel.send(Json.object("error", Exceptions.shown(error)));
        }
    }

    private void carryOut(Json request) throws IOException, ReflectiveOperationException {
        String kind = request.text("request");
        switch (kind) {
            case "hello" ->
                    channel.send(Json.object("protocol", PROTOCOL, "capabilities", CAPABILITIES));
            case "load" -> {
                String error = Overlay.install(request.get("files").items(), cache.folder());
                channel.send(Json.object("uncompiled", error));
            }
            case "unload" -> {
                scope = new Scope();
                handles = new Handles();
                channel.send(Map.of());
            }
            case "import" -> {
                scope.add(request.text("module"));
                channel.send(Map.of());
            }
            case "describe" ->
                    channel.send(Description.of(scope.subject(request.text("implementation"))));
            case "define" -> channel.send(define(request));
            case "run" -> run(request);
            case "survey" -> {
                Explorer explorer = new Explorer(request, scope, cache);
                rehearsals = new Rehearsals(explorer, request.text("implementation"), cache);
                channel.send(explorer.survey());
            }
            case "play" -> rehearsals.explorerFor(request).play(request, channel);
            default -> throw new SetUpError("the driver has no request `" + kind + "`");
        }
    }

    private Object define(Json request) throws IOException, ReflectiveOperationException {
        List<Json> definitions = request.get("definitions").items();
        scope.addImplementations(definitions);
        Json answer = Generator.answer(scope, cache, request);

        if (answer.get("problems").items().isEmpty()) {
            compiled = Class.forName(answer.text("class"), true, Overlay.loader());
            List<String> givenNames = request.get("exceptions").texts();
            List<String> fullNames = answer.get("exceptions").texts();
            exceptions = new Exceptions(givenNames, fullNames, scope);

            performers.clear();
            for (int position = 0; position < definitions.size(); position++) {
                Method method = Generator.method(compiled, position);
                performers.add(performer(definitions.get(position), method));
            }
        }
        flushOutput();
        return answer.value();
    }

    private static void flushOutput() {
        System.out.flush();
        System.err.flush();
    }

    private Performer performer(Json definition, Method method) {
        List<TypedShape> parameters = TypedShape.ofParameters(definition, method, scope);
        Json shape = definition.get("result");
        TypedShape result = null;
        if (!shape.isNull()) {
            result = TypedShape.ofResult(shape, JavaType.of(method.getGenericReturnType()), scope);
        }

        method.setAccessible(true);
        return new Performer(definition, method, parameters, result);
    }

    /** Makes a batch of calls, and answers each before the next. */
    private void run(Json request) throws ReflectiveOperationException {
        if (Boolean.TRUE.equals(request.get("fresh").value())) {
            handles.clear();
            // An interruption that the last test has left would spoil the first wait of this one.
            Thread.interrupted();
            instance = compiled.getConstructor().newInstance();
        }

        // A watched run replays a failure, whose report shows what the program has printed.
        boolean isWatched = Boolean.TRUE.equals(request.get("watch").value());
        for (Json call : request.get("calls").items()) {
            Object answer = answerTo(call, isWatched);
            if (isWatched) {
                flushOutput();
            }
            channel.send(exceptions.unlessLacking(answer));
        }
    }

    /** Makes a call, which is given as {@code [definition, handle, [arguments]]}. */
    private Object answerTo(Json call, boolean isWatched) {
        List<Json> parts = call.items();
        try {
            Performer performer = performers.get(parts.get(0).number());
            return perform(performer, parts.get(1), parts.get(2).items());
        } catch (InvocationTargetException error) {
            return exceptions.report(error.getCause(), isWatched);
        } catch (Throwable error) {
            // A result that is lazy runs the program's code as it is read.
            return exceptions.report(error, isWatched);
        }
    }

    private Object perform(Performer performer, Json handle, List<Json> wire)
            throws ReflectiveOperationException {
        Json definition = performer.definition();
        String role = definition.text("role");
        if ("stub".equals(role)) {
            Stub stub = new Stub(handle.number(), definition, channel, scope, handles, exceptions);
            handles.put(handle.number(), stub);
            return Json.object("value", null);
        }

        Method method = performer.method();
        Object[] arguments = new Object[wire.size() + 1];
        if ("call".equals(role)) {
            arguments[0] = handles.get(handle.number(), JavaType.of(method.getParameterTypes()[0]));
        }
        for (int index = 0; index < wire.size(); index++) {
            TypedShape parameter = performer.parameters().get(index);
            arguments[index + 1] = Decoder.decode(parameter, wire.get(index), handles);
        }
        Object value = method.invoke(instance, arguments);

        // A void method gives null, which must not pass for that sentinel.
        int sentinel = method.getReturnType() == void.class ? -1 : findSentinel(definition, value);
        if (sentinel >= 0) {
            return Json.object("sentinel", sentinel);
        }
        if ("create".equals(role)) {
            handles.put(handle.number(), Values.content(value));
        }
        return answerWith(value, performer.result());
    }

    /** The position of a result among a definition's sentinels, or -1. */
    private static int findSentinel(Json definition, Object result) {
        List<Json> sentinels = definition.get("sentinels").items();
        for (int position = 0; position < sentinels.size(); position++) {
            if (Values.areEqual(sentinels.get(position).value(), Values.content(result))) {
                return position;
            }
        }
        return -1;
    }

    /** The answer to a call that has returned a result. */
    private Object answerWith(Object result, TypedShape shape) throws ReflectiveOperationException {
        if (shape == null) {
            return Json.object("value", null);
        }

        Object value = result;
        try {
            // These can be read only once, and a failure has to show the items.
            boolean isReadOnce = value instanceof Iterator || value instanceof BaseStream;
            if (isReadOnce && COLLECTION_SHAPES.contains(shape.kind())) {
                value = Values.itemsOf(value);
            }
            return Json.object("value", Encoder.encode(shape, value, handles));
        } catch (Values.Unfit unfit) {
            return Json.object("unfit", Exceptions.shown(value));
        }
    }
}
