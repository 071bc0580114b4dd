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
 * Compiles the definitions of a {@code define} request to one class, which has a method for each.
 *
 * <p>A definition is a piece of the binding's source (see docs/protocol.md). It names no types, so
 * drafts of the class go through the compiler until {@link Inference} learns nothing new from them.
 * Only the errors of the finished class count.
 */
final class Generator {
    /** The name of a definition's method is this, followed by its position. */
    static final String METHOD_PREFIX = "$definition";

    /** The variable in which a draft keeps a definition's value, so that its type can be read. */
    static final String VALUE_VARIABLE = "$value";

    /**
     * Each draft carries a type one step further, as from a variable to its use. Real bindings need
     * only a few steps, and the limit ends a guess that keeps changing.
     */
    private static final int MOST_DRAFTS = 8;

    private enum Version {
        DRAFT,
        FINISHED
    }

    private final Scope scope;
    private final Cache cache;
    private final String className;
    private final Json request;
    private final Compiler compiler = new Compiler();

    /** The source of each definition, taken apart. */
    private final List<Snippet> snippets = new ArrayList<>();

    /** By the names that the binding gives them. */
    private final Map<String, Implementation> implementations = new LinkedHashMap<>();

    private final List<Object> problems = new ArrayList<>();

    /** The definition that starts at each offset of the last source, for placing errors. */
    private final TreeMap<Long, Integer> starts = new TreeMap<>();

    private Generator(Scope scope, Cache cache, String className, Json request) throws IOException {
        this.scope = scope;
        this.cache = cache;
        this.className = className;
        this.request = request;
    }

    /** The answer to a {@code define} request, from the cache if it is there. */
    static Json answer(Scope scope, Cache cache, Json request)
            throws IOException, ReflectiveOperationException {
        String className = cache.name(scope.entries() + "\n" + request);
        Json cached = cache.answer(className);
        if (cached != null) {
            return cached;
        }
        return new Json(new Generator(scope, cache, className, request).build());
    }

    /** The method of the compiled class for the definition at a position. */
    static Method method(Class<?> compiled, int definition) throws NoSuchMethodException {
        String name = METHOD_PREFIX + definition;
        for (Method method : compiled.getDeclaredMethods()) {
            if (method.getName().equals(name)) {
                return method;
            }
        }
        throw new NoSuchMethodException(name);
    }

    /**
     * The answer to the request. If that has no problems, it and the class are put in the cache.
     */
    private Object build() throws IOException, ReflectiveOperationException {
        readDefinitions();
        List<Class<?>> exceptions = findExceptions();
        if (problems.isEmpty()) {
            infer();
            compile();
        }
        if (!problems.isEmpty()) {
            return Json.object("problems", problems);
        }

        // Describing the types may add imports and problems, so it comes before the rest.
        String binaryName = scope.home().isEmpty() ? className : scope.home() + "." + className;
        List<Object> natives = natives(Class.forName(binaryName));

        Map<String, Object> answer = Json.object("problems", problems, "class", binaryName);
        answer.put("generated", source(Version.FINISHED));
        answer.put("natives", natives);
        answer.put("exceptions", exceptions.stream().map(Class::getCanonicalName).toList());
        answer.put("notes", notes(exceptions));
        if (problems.isEmpty()) {
            cache.storeAnswer(className, answer);
        }
        return answer;
    }

    private void readDefinitions() throws IOException {
        List<Json> definitions = request.get("definitions").items();
        for (int position = 0; position < definitions.size(); position++) {
            try {
                Snippet snippet = new Snippet(definitions.get(position), scope, compiler);
                snippets.add(snippet);
                checkShapes(snippet.shapes);

                String name = snippet.implementation();
                if (!name.isEmpty() && !implementations.containsKey(name)) {
                    implementations.put(name, new Implementation(snippet.definition, scope));
                }
            } catch (SetUpError error) {
                problems.add(error.problem("definition", position));
            }
        }
    }

    /** Fails for a shape, or a type in one, that is unknown. */
    private void checkShapes(List<Json> shapes) {
        for (Json shape : shapes) {
            TypedShape.usual(shape, scope);
            checkShapes(TypedShape.inner(shape));
        }
    }

    private List<Class<?>> findExceptions() {
        List<Class<?>> exceptions = new ArrayList<>();
        List<String> names = request.get("exceptions").texts();
        for (int position = 0; position < names.size(); position++) {
            try {
                exceptions.add(Exceptions.find(names.get(position), scope));
            } catch (SetUpError error) {
                problems.add(error.problem("exception", position));
            }
        }
        return exceptions;
    }

    /** Analyses drafts until the types stop changing. */
    private void infer() throws IOException {
        for (int draft = 0; draft < MOST_DRAFTS; draft++) {
            String before = knowledge();
            Compiler.Job job = compiler.parse(source(Version.DRAFT));
            job.task().analyze();
            new Inference(job, scope, snippets, implementations).learn();
            if (knowledge().equals(before)) {
                return;
            }
        }
    }

    /** A text that changes whenever any inferred type does. */
    private String knowledge() {
        List<String> ofSnippets = snippets.stream().map(Snippet::knowledge).toList();
        List<String> ofClasses =
                implementations.values().stream().map(Implementation::type).toList();
        return ofSnippets.toString() + ofClasses;
    }

    /**
     * Compiles the finished class into the cache, and notes the first problem of each definition.
     */
    private void compile() throws IOException {
        Map<Integer, String> messages = new TreeMap<>();
        for (int position = 0; position < snippets.size(); position++) {
            String message = snippets.get(position).problem();
            if (message != null) {
                messages.put(position, message);
            }
        }

        Compiler.Job job = compiler.parse(source(Version.FINISHED));
        job.task().generate();
        for (Diagnostic<?> error : job.errors()) {
            Map.Entry<Long, Integer> start = starts.floorEntry(error.getPosition());
            messages.putIfAbsent(start == null ? 0 : start.getValue(), Compiler.message(error));
        }
        for (Map.Entry<Integer, String> message : messages.entrySet()) {
            problems.add(
                    new SetUpError(message.getValue()).problem("definition", message.getKey()));
        }

        for (Map.Entry<String, ByteArrayOutputStream> output : compiler.classes().entrySet()) {
            cache.storeClass(output.getKey(), output.getValue().toByteArray());
        }
    }

    /** The source of the class, with the types that are known so far. */
    private String source(Version version) {
        // The members are written first, since that may add imports.
        List<String> members = new ArrayList<>();
        for (int position = 0; position < snippets.size(); position++) {
            members.add(members(position, version));
        }

        StringBuilder source = new StringBuilder();
        if (!scope.home().isEmpty()) {
            source.append("package ").append(scope.home()).append(";\n");
        }
        for (String imported : scope.imports()) {
            source.append("import ").append(imported).append(";\n");
        }
        source.append("public final class ").append(className).append(" {\n");

        starts.clear();
        for (int position = 0; position < members.size(); position++) {
            starts.put((long) source.length(), position);
            source.append(members.get(position));
        }
        return source.append("}\n").toString();
    }

    /** The method of one definition, after any fields and classes that the definition declares. */
    private String members(int position, Version version) {
        Snippet snippet = snippets.get(position);
        Implementation implementation = implementations.get(snippet.implementation());

        String returnType = version == Version.DRAFT ? "void" : snippet.result;
        String parameters = parameters(snippet, implementation);
        String signature = returnType + " " + METHOD_PREFIX + position + "(" + parameters + ")";
        String body = body(snippet, implementation, version);
        String method = signature + " throws Throwable {\n" + body + "\n}\n";

        String members = String.join("\n", snippet.declarations()) + "\n" + method;
        return implementation == null ? members : implementation.fill(members);
    }

    /**
     * The placeholders {@code $self}, {@code $1} and so on are valid names, and become parameters.
     */
    private static String parameters(Snippet snippet, Implementation implementation) {
        List<String> parameters = new ArrayList<>();
        parameters.add((implementation == null ? "Object" : implementation.type()) + " $self");
        for (int index = 0; index < snippet.parameters.size(); index++) {
            String type = snippet.parameters.get(index);
            parameters.add((type == null ? "Object" : type) + " $" + (index + 1));
        }
        return String.join(", ", parameters);
    }

    private static String body(Snippet snippet, Implementation implementation, Version version) {
        String statements = version == Version.DRAFT ? snippet.head : snippet.finishedHead();
        if (snippet.tail == null) {
            return statements;
        }

        // A class of static members has no object, but null can reach those members. The line break
        // ends any comment at the end of the source.
        String value =
                implementation.isStaticObject(snippet.tail) ? "($class) null" : snippet.tail + "\n";
        if (version == Version.DRAFT) {
            return statements + "\nvar " + VALUE_VARIABLE + " = " + value + ";";
        }

        if (snippet.toFuture != null) {
            value = Values.class.getName() + ".await((" + value + ")" + snippet.toFuture + ")";
        }
        return statements + "\n" + ("void".equals(snippet.result) ? "" : "return ") + value + ";";
    }

    /** The description of each definition's Java types. */
    private List<Object> natives(Class<?> compiled) throws NoSuchMethodException {
        Natives describer = new Natives(scope, implementations);
        Object[] natives = new Object[snippets.size()];

        // Stubs come last among the definitions, so the calls that take them have been seen.
        for (int position = 0; position < natives.length; position++) {
            Snippet snippet = snippets.get(position);
            try {
                if (snippet.is("stub")) {
                    natives[position] = describer.ofStub(snippet.definition);
                } else {
                    natives[position] = describer.ofCall(snippet, method(compiled, position));
                }
            } catch (SetUpError error) {
                problems.add(error.problem("definition", position));
            }
        }
        return Arrays.asList(natives);
    }

    /** What the exporter needs in order to write source that names the same classes. */
    private Object notes(List<Class<?>> exceptions) {
        List<String> names = request.get("exceptions").texts();
        Map<String, Object> spellings = Json.object();
        for (int position = 0; position < names.size(); position++) {
            spellings.put(names.get(position), scope.spell(exceptions.get(position)));
        }

        List<String> declarations = new ArrayList<>();
        for (Snippet snippet : snippets) {
            for (String declaration : snippet.declarations()) {
                declarations.add(implementations.get(snippet.implementation()).fill(declaration));
            }
        }

        Map<String, Object> notes = Json.object("package", scope.home(), "exceptions", spellings);
        notes.put("imports", List.copyOf(scope.imports()));
        notes.put("names", scope.names());
        notes.put("declarations", declarations);
        return notes;
    }
}
