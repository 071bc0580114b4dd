package pertinent.driver;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One loaded copy of an explored class. It answers {@code survey}, and hands {@code play} to its
 * {@link Player}.
 */
final class Explorer {
    private final Spelling spelling;
    private final Catalog catalog;
    private final Player player;

    /** Surveys the class that the request names, without calling anything. */
    Explorer(Json request, Scope scope, Cache cache)
            throws IOException, ReflectiveOperationException {
        String name = request.text("implementation");
        var subject = scope.subject(name);
        if (subject.field() != null) {
            throw new SetUpError("`" + name + "` is a field; only a class can be explored");
        }

        spelling = new Spelling(scope);
        try {
            catalog = new Catalog(subject.type(), scope, spelling);
        } catch (NoClassDefFoundError | TypeNotPresentException error) {
            String missing = (error.getCause() == null ? error : error.getCause()).getMessage();
            throw new SetUpError(
                    "`" + name + "` needs `" + missing + "`, which is not on the path");
        }
        player = new Player(catalog, spelling);

        List<String> invariants = request.get("invariants").texts();
        if (!invariants.isEmpty()) {
            addInvariants(name, invariants, scope, cache);
        }
    }

    /** Compiles the invariants as the calls of a binding are, and lists them as operations. */
    private void addInvariants(String className, List<String> sources, Scope scope, Cache cache)
            throws IOException, ReflectiveOperationException {
        List<Object> definitions = new ArrayList<>();
        for (String source : sources) {
            definitions.add(
                    Json.object("role", "call", "implementation", className, "source", source));
        }
        Json request = new Json(Json.object("definitions", definitions));
        Json answer = Generator.answer(scope, cache, request);

        List<Json> problems = answer.get("problems").items();
        if (!problems.isEmpty()) {
            Json problem = problems.get(0);
            String source = sources.get(problem.get("definition").number());
            throw new SetUpError(
                    "the invariant `" + source + "` does not compile: " + problem.text("error"));
        }

        Class<?> binding = Class.forName(answer.text("class"));
        for (int index = 0; index < sources.size(); index++) {
            catalog.add(invariant(sources.get(index), Generator.method(binding, index)));
        }
        // A binding that came from the cache has not told the scope what it names.
        scope.imports().addAll(answer.get("notes").get("imports").texts());
    }

    private Operation invariant(String source, Method compiled) {
        Class<?> result = compiled.getReturnType();
        if (JavaType.boxed(result) != Boolean.class) {
            throw new SetUpError(
                    "the invariant `%s` gives `%s`, not true or false"
                            .formatted(source, result.getSimpleName()));
        }
        compiled.setAccessible(true);

        Operation operation = new Operation("method", catalog.subject, compiled);
        // The method's one parameter is the receiver.
        operation.parameters.clear();
        operation.invariant = source;
        operation.protocol = "invariant";
        return operation;
    }

    /** The answer to {@code survey}. */
    Object survey() throws IOException {
        Map<String, Object> answer = catalog.describe();
        answer.putAll(Literals.of(catalog.subject));
        answer.put("notes", notes());
        return answer;
    }

    /** What the exporter needs to know. No class gets an import after this. */
    Map<String, Object> notes() {
        Map<String, Object> notes = spelling.notes();
        notes.put("reloaded", isOfProject() ? spelling.name(catalog.subject) : null);
        return notes;
    }

    boolean isOfProject() {
        return ClassPath.isOwn(catalog.subject);
    }

    /** Runs the static initializer of the class, and returns whether that has succeeded. */
    boolean initialize() {
        try {
            Class.forName(catalog.subject.getName(), true, catalog.subject.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError error) {
            return false;
        }
    }

    void play(Json request, Channel channel) {
        player.play(request, channel);
    }
}
