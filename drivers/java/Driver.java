package pertinent.driver;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.BaseStream;

/** Answers the requests of the protocol. */
final class Driver {
    private static final int PROTOCOL = 1;

    private final Channel channel;
    private final Cache cache;
    private Scope scope = new Scope();
    private Handles handles = new Handles();
    private final List<Performer> performers = new ArrayList<>();
    private Exceptions exceptions;
    private Rehearsals rehearsals;
    private Class<?> compiled;

    /** Of the compiled binding, whose fields are the variables of the test in hand. */
    private Object instance;

    private record Performer(Json definition, Method method, List<Form> parameters, Form result) {}

    Driver(Channel channel, Path folder) {
        this.channel = channel;
        this.cache = new Cache(folder);
    }

    void serve(Json request) {
        try {
            switch (request.text("request")) {
                case "hello" ->
                        channel.send(
                                Json.object(
                                        "protocol",
                                        PROTOCOL,
                                        "capabilities",
                                        List.of(
                                                "describe",
                                                "objects",
                                                "captured",
                                                "stubs",
                                                "explore",
                                                "load",
                                                "unload")));
                case "load" ->
                        channel.send(
                                Json.object(
                                        "uncompiled",
                                        Overlay.install(
                                                request.get("files").items(), cache.folder())));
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
                default ->
                        throw new SetUpError(
                                "the driver has no request `" + request.text("request") + "`");
            }
        } catch (SetUpError error) {
            channel.send(error.answer());
        } catch (IOException
                | ReflectiveOperationException
                | RuntimeException
                | LinkageError error) {
            channel.send(Json.object("error", Exceptions.shown(error)));
        }
    }

    private Object define(Json request) throws IOException, ReflectiveOperationException {
        List<Json> definitions = request.get("definitions").items();
        scope.addImplementations(definitions);
        Json answer = Generator.answer(scope, cache, request);
        if (answer.get("problems").items().isEmpty()) {
            compiled = Class.forName(answer.text("class"), true, Overlay.loader());
            exceptions =
                    new Exceptions(
                            request.get("exceptions").texts(),
                            answer.get("exceptions").texts(),
                            scope);
            performers.clear();
            for (Json definition : definitions) {
                performers.add(
                        performer(definition, Generator.method(compiled, performers.size())));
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
        List<Form> parameters = new ArrayList<>();
        Type[] types = method.getGenericParameterTypes();
        for (Json shape : definition.get("parameters").items()) {
            parameters.add(
                    Form.ofArgument(shape, JavaType.of(types[parameters.size() + 1]), scope));
        }
        Json shape = definition.get("result");
        Form result =
                shape.isNull()
                        ? null
                        : Form.ofResult(shape, JavaType.of(method.getGenericReturnType()), scope);
        method.setAccessible(true);
        return new Performer(definition, method, parameters, result);
    }

    private void run(Json request) throws ReflectiveOperationException {
        if (Boolean.TRUE.equals(request.get("fresh").value())) {
            handles.clear();
            // An interruption that the last test has left would spoil the first wait of this one.
            Thread.interrupted();
            instance = compiled.getConstructor().newInstance();
        }
        boolean isWatched = Boolean.TRUE.equals(request.get("watch").value());
        for (Json call : request.get("calls").items()) {
            List<Json> parts = call.items();
            Object outcome;
            try {
                outcome =
                        perform(
                                performers.get(parts.get(0).number()),
                                parts.get(1),
                                parts.get(2).items());
            } catch (InvocationTargetException error) {
                outcome = exceptions.report(error.getCause(), isWatched);
            } catch (Throwable error) {
                // A result that is lazy runs the program's code as it is read.
                outcome = exceptions.report(error, isWatched);
            }
            if (isWatched) {
                flushOutput();
            }
            channel.send(exceptions.unlessLacking(outcome));
        }
    }

    private Object perform(Performer performer, Json handle, List<Json> wire)
            throws ReflectiveOperationException {
        Json definition = performer.definition();
        String role = definition.text("role");
        if ("stub".equals(role)) {
            handles.put(
                    handle.number(),
                    new Stub(handle.number(), definition, channel, scope, handles, exceptions));
            return Json.object("value", null);
        }
        Object[] arguments = new Object[wire.size() + 1];
        arguments[0] =
                "call".equals(role)
                        ? handles.get(
                                handle.number(),
                                JavaType.of(performer.method().getParameterTypes()[0]))
                        : null;
        for (int at = 0; at < wire.size(); at++) {
            arguments[at + 1] =
                    Decoder.decode(performer.parameters().get(at), wire.get(at), handles);
        }
        Object value = performer.method().invoke(instance, arguments);
        List<Json> sentinels = definition.get("sentinels").items();
        for (int at = 0;
                at < sentinels.size() && performer.method().getReturnType() != void.class;
                at++) {
            if (Values.areEqual(sentinels.get(at).value(), Values.content(value))) {
                return Json.object("sentinel", at);
            }
        }
        if ("create".equals(role)) {
            handles.put(handle.number(), Values.content(value));
        }
        try {
            // These can be read only once, and a failure has to show the items.
            if (performer.result() != null
                    && List.of("list", "set", "bag", "map").contains(performer.result().kind())
                    && (value instanceof Iterator || value instanceof BaseStream)) {
                value = Values.itemsOf(value);
            }
            return Json.object(
                    "value",
                    performer.result() == null
                            ? null
                            : Encoder.encode(performer.result(), value, handles));
        } catch (Values.Unfit unfit) {
            return Json.object("unfit", Exceptions.shown(value));
        }
    }
}
