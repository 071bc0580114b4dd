package pertinent.driver;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.Diagnostic;

/**
 * Compiles the definitions to one class, which has a method for each.
 *
 * <p>A binding names no types, so drafts of the class go through the compiler until {@link
 * Inference} learns nothing new from them. Only the errors of the finished class count.
 */
final class Generator {
    private static final int MOST_DRAFTS = 8;

    private final Scope scope;
    private final Cache cache;
    private final String name;
    private final Json request;
    private final Compiler compiler = new Compiler();
    private final List<Snippet> snippets = new ArrayList<>();
    private final Map<String, Owner> owners = new LinkedHashMap<>();
    private final List<Object> problems = new ArrayList<>();

    /** The definition that starts at each position of the last source. */
    private final TreeMap<Long, Integer> starts = new TreeMap<>();

    private Generator(Scope scope, Cache cache, String name, Json request) throws IOException {
        this.scope = scope;
        this.cache = cache;
        this.name = name;
        this.request = request;
    }

    /** The answer to a request to define, from the cache if it is there. */
    static Json answer(Scope scope, Cache cache, Json request)
            throws IOException, ReflectiveOperationException {
        String name = cache.name(scope.entries() + "\n" + request);
        Json answer = cache.answer(name);
        return answer == null
                ? new Json(new Generator(scope, cache, name, request).build())
                : answer;
    }

    static String methodName(int definition) {
        return "$definition" + definition;
    }

    static Method method(Class<?> compiled, int definition) throws NoSuchMethodException {
        for (Method method : compiled.getDeclaredMethods()) {
            if (method.getName().equals(methodName(definition))) {
                return method;
            }
        }
        throw new NoSuchMethodException(methodName(definition));
    }

    /** The answer to the request. If that has no problems, it and the class are in the cache. */
    private Object build() throws IOException, ReflectiveOperationException {
        List<Class<?>> exceptions = read();
        if (problems.isEmpty()) {
            infer();
            compile();
        }
        if (!problems.isEmpty()) {
            return Json.object("problems", problems);
        }
        String binaryName = scope.home().isEmpty() ? name : scope.home() + "." + name;
        List<Object> natives = natives(Class.forName(binaryName));
        Map<String, Object> answer =
                Json.object(
                        "problems",
                        problems,
                        "class",
                        binaryName,
                        "generated",
                        source(false),
                        "natives",
                        natives,
                        "exceptions",
                        exceptions.stream().map(Class::getCanonicalName).toList(),
                        "notes",
                        notes(exceptions));
        if (problems.isEmpty()) {
            cache.storeAnswer(name, answer);
        }
        return answer;
    }

    private List<Class<?>> read() throws IOException {
        List<Json> definitions = request.get("definitions").items();
        for (int at = 0; at < definitions.size(); at++) {
            try {
                Snippet snippet = new Snippet(definitions.get(at), scope, compiler);
                snippets.add(snippet);
                snippet.shapes.forEach(this::checkShape);
                if (!snippet.implementation().isEmpty()) {
                    owners.computeIfAbsent(
                            snippet.implementation(), key -> new Owner(snippet.definition, scope));
                }
            } catch (SetUpError error) {
                problems.add(error.problem("definition", at));
            }
        }
        List<Class<?>> exceptions = new ArrayList<>();
        List<String> names = request.get("exceptions").texts();
        for (int at = 0; at < names.size(); at++) {
            try {
                exceptions.add(Exceptions.find(names.get(at), scope));
            } catch (SetUpError error) {
                problems.add(error.problem("exception", at));
            }
        }
        return exceptions;
    }

    private void checkShape(Json shape) {
        Form.usual(shape, scope);
        Form.inner(shape).forEach(this::checkShape);
    }

    private void infer() throws IOException {
        String known = null;
        for (int draft = 0; draft < MOST_DRAFTS && !knowledge().equals(known); draft++) {
            known = knowledge();
            Compiler.Job job = compiler.parse(source(true));
            job.task().analyze();
            new Inference(job, scope, snippets, owners).learn();
        }
    }

    private String knowledge() {
        return snippets.stream().map(Snippet::knowledge).toList()
                + ""
                + owners.values().stream().map(Owner::type).toList();
    }

    private void compile() throws IOException {
        Map<Integer, String> messages = new TreeMap<>();
        for (int at = 0; at < snippets.size(); at++) {
            Snippet snippet = snippets.get(at);
            if (snippet.doubt != null) {
                messages.put(at, snippet.doubt);
            } else if ("void".equals(snippet.result)
                    && (snippet.is("create") || !snippet.definition.get("result").isNull())) {
                messages.put(
                        at,
                        "`"
                                + snippet.definition.text("source")
                                + "` gives no value, but the method has a result");
            }
        }
        Compiler.Job job = compiler.parse(source(false));
        job.task().generate();
        for (Diagnostic<?> error : job.errors()) {
            Map.Entry<Long, Integer> start = starts.floorEntry(error.getPosition());
            int at = start == null ? 0 : start.getValue();
            messages.putIfAbsent(at, Compiler.message(error));
        }
        messages.forEach(
                (at, message) -> problems.add(new SetUpError(message).problem("definition", at)));
        for (Map.Entry<String, ByteArrayOutputStream> each : compiler.classes().entrySet()) {
            cache.storeClass(each.getKey(), each.getValue().toByteArray());
        }
    }

    private String source(boolean isDraft) {
        List<String> members = new ArrayList<>();
        for (Snippet snippet : snippets) {
            Owner owner = owners.get(snippet.implementation());
            String member = member(snippet, methodName(members.size()), owner, isDraft);
            members.add(owner == null ? member : owner.fill(member));
        }
        StringBuilder source =
                new StringBuilder(scope.home().isEmpty() ? "" : "package " + scope.home() + ";\n");
        scope.imports().forEach(each -> source.append("import ").append(each).append(";\n"));
        source.append("public final class ").append(name).append(" {\n");
        starts.clear();
        for (String member : members) {
            starts.put((long) source.length(), starts.size());
            source.append(member);
        }
        return source.append("}\n").toString();
    }

    /** A draft keeps its value in a variable, whose type is then there to be read. */
    private static String member(Snippet snippet, String method, Owner owner, boolean isDraft) {
        StringBuilder parameters =
                new StringBuilder(owner == null ? "Object" : owner.type()).append(" $self");
        for (int at = 0; at < snippet.parameters.size(); at++) {
            String type = snippet.parameters.get(at);
            parameters
                    .append(", ")
                    .append(type == null ? "Object" : type)
                    .append(" $")
                    .append(at + 1);
        }
        String body = isDraft || snippet.assignments == null ? snippet.head : snippet.assignments;
        if (snippet.tail != null) {
            String value =
                    owner.isStatic() && "$class".equals(snippet.tail)
                            ? "($class) null"
                            : snippet.tail + "\n";
            if (snippet.toFuture != null && !isDraft) {
                value = Values.class.getName() + ".await((" + value + ")" + snippet.toFuture + ")";
            }
            body +=
                    "\n"
                            + (isDraft
                                    ? "var $value = "
                                    : "void".equals(snippet.result) ? "" : "return ")
                            + value
                            + ";";
        }
        return String.join("\n", snippet.declarations())
                + "\n"
                + (isDraft ? "void" : snippet.result)
                + " "
                + method
                + "("
                + parameters
                + ") throws Throwable {\n"
                + body
                + "\n}\n";
    }

    private List<Object> natives(Class<?> compiled) throws NoSuchMethodException {
        Natives teller = new Natives(scope, owners);
        Object[] natives = new Object[snippets.size()];
        // Stubs come last among the definitions.
        for (int at = 0; at < natives.length; at++) {
            Snippet snippet = snippets.get(at);
            try {
                natives[at] =
                        snippet.is("stub")
                                ? teller.ofStub(snippet.definition)
                                : teller.ofCall(snippet, method(compiled, at));
            } catch (SetUpError error) {
                problems.add(error.problem("definition", at));
            }
        }
        return Arrays.asList(natives);
    }

    /** What it takes to write source that names the same classes. */
    private Object notes(List<Class<?>> exceptions) {
        Map<String, Object> spellings = Json.object();
        request.get("exceptions")
                .texts()
                .forEach(
                        each -> spellings.put(each, scope.spell(exceptions.get(spellings.size()))));
        List<String> declarations =
                snippets.stream()
                        .filter(each -> each.is("setup"))
                        .flatMap(
                                each ->
                                        each.declarations().stream()
                                                .map(owners.get(each.implementation())::fill))
                        .toList();
        return Json.object(
                "package",
                scope.home(),
                "exceptions",
                spellings,
                "imports",
                List.copyOf(scope.imports()),
                "names",
                scope.names(),
                "declarations",
                declarations);
    }
}
