package pertinent.driver;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewArrayTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The source of one definition, taken apart, with what has been found out about its types so far.
 *
 * <p>A definition is a piece of the binding's source: Java statements with the placeholders {@code
 * $class}, {@code $self}, {@code $1} and so on. Its value is that of its last statement, if that is
 * an expression. The source is taken apart here, and {@link Inference} fills in the types.
 */
final class Snippet {
    /** The text that holds no tokens: text blocks, strings, characters and comments. */
    private static final String OPAQUE =
            String.join(
                    "|",
                    "\"\"\"(?s:.*?)\"\"\"",
                    "\"(?:\\\\.|[^\"\\\\])*+\"",
                    "'(?:\\\\.|[^'\\\\])*+'",
                    "//.*",
                    "/\\*(?s:.*?)\\*/");

    /** A name that no dot comes before. */
    private static final String NAME =
            "(?<![\\w$.])\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*";

    /** Matches opaque text, a {@code name}, or the possible {@code end} of a statement. */
    private static final Pattern TOKEN =
            Pattern.compile(OPAQUE + "|(?<name>" + NAME + ")|(?<end>[;}])");

    /** The start of a statement that assigns to a bare name, which it captures. */
    private static final Pattern ASSIGNMENT = Pattern.compile("(\\w+)\\s*=[^=]");

    /** What comes before statements, so that they can be parsed. */
    private static final String OPENING = "class C { void m() {\n";

    final Json definition;

    /** The shapes of the parameters, such as "integer". */
    final List<Json> shapes;

    /** The statements, without the expression that gives the value. */
    String head;

    /** The expression that gives the value, or null. */
    String tail;

    /** Whether the tail can stand as a statement, which not every expression can. */
    boolean isStatement = true;

    /** The type of each parameter as source, or null while that is unknown. */
    final List<String> parameters;

    /** The type of the value as source, once any wait is over. */
    String result = "void";

    /**
     * The source that makes a {@code Future} of the value, or null if there is nothing to wait for.
     */
    String toFuture;

    /** The type of the value if that is captured (such as a generated id), or else null. */
    String captured;

    /** Why the call could mean two things, or null. */
    String doubt;

    /**
     * The variables of a setup, each with its type or null while that is unknown. They become
     * fields, so that every call can use and assign them.
     */
    final Map<String, String> variables = new LinkedHashMap<>();

    /** The source of the classes that a setup declares. */
    private final List<String> classes = new ArrayList<>();

    /**
     * The head of a setup with assignments to fields in place of its declarations, or else null.
     */
    private String assignments;

    /** Parses a definition, and imports into the scope the classes that it names. */
    Snippet(Json definition, Scope scope, Compiler compiler) throws IOException {
        this.definition = definition;
        shapes = definition.get("parameters").items();
        parameters = new ArrayList<>(Collections.nCopies(shapes.size(), null));

        String source = javaSource(scope);
        String type = definition.text("type");
        mentionClasses(source + "\n" + (type == null ? "" : type), scope);

        if (is("create") || is("call")) {
            splitOffValue(source, compiler);
        }
        if (tail == null) {
            readStatements(source, compiler);
        }
    }

    boolean is(String role) {
        return role.equals(definition.text("role"));
    }

    /** The binding's name for what {@code $class} stands for, or an empty string. */
    String implementation() {
        return definition.text("implementation");
    }

    /**
     * The definition's source, with {@code $class(..)} made a call of the constructor or the
     * factory.
     */
    private String javaSource(Scope scope) {
        String source = definition.text("source") == null ? "" : definition.text("source").strip();
        String factory = null;
        if (!implementation().isEmpty()) {
            factory = Description.factory(scope.subject(implementation()).owner());
        }

        // An escaped dollar sign is hidden meanwhile, so that it starts no placeholder.
        String creation = factory == null ? "new \\$class" : "\\$class." + factory;
        return source.replace("$$", "\0")
                .replaceAll("(new\\s+)?\\$class(?=\\s*\\()", creation)
                .replace('\0', '$');
    }

    private static void mentionClasses(String source, Scope scope) {
        Matcher token = TOKEN.matcher(source);
        while (token.find()) {
            String name = token.group("name");
            if (name != null && Character.isUpperCase(name.charAt(0))) {
                scope.mention(name);
            }
        }
    }

    /** The offsets at which a statement may start. */
    private static List<Integer> statementStarts(String source) {
        List<Integer> starts = new ArrayList<>(List.of(0));
        Matcher token = TOKEN.matcher(source);
        while (token.find()) {
            if (token.group("end") != null && token.end() < source.length()) {
                starts.add(token.end());
            }
        }
        return starts;
    }

    /** Finds the tail, by asking the parser from which offset on the source is one expression. */
    private void splitOffValue(String source, Compiler compiler) throws IOException {
        for (int start : statementStarts(source)) {
            String before = source.substring(0, start);
            String rest = source.substring(start).strip().replaceAll(";$", "");
            if (parses(before + "\nvar value = (" + rest + "\n);", compiler)) {
                head = before;
                tail = rest;
                isStatement = parses(tail + "\n;", compiler);
                return;
            }
        }
    }

    /** Takes all the source as the head. Its last semicolon may be missing. */
    private void readStatements(String source, Compiler compiler) throws IOException {
        boolean isComplete = source.isEmpty() || source.endsWith(";") || parses(source, compiler);
        head = isComplete ? source : source + ";";

        Compiler.Job job = parse(head, compiler);
        if (!job.errors().isEmpty()) {
            throw new SetUpError("this is not Java: " + Compiler.message(job.errors().get(0)));
        }
        if (is("setup")) {
            liftDeclarations(job);
        }
    }

    private static Compiler.Job parse(String statements, Compiler compiler) throws IOException {
        return compiler.parse(OPENING + statements + "\n} }");
    }

    private static boolean parses(String statements, Compiler compiler) throws IOException {
        return parse(statements, compiler).errors().isEmpty();
    }

    /**
     * Parts the declarations of a setup from what it does. Assigning to a new name declares it.
     *
     * <p>The head keeps the variables local, so that the compiler infers their types in a draft.
     * The finished class runs the assignments instead.
     */
    private void liftDeclarations(Compiler.Job job) {
        ClassTree wrapper = (ClassTree) job.unit().getTypeDecls().get(0);
        MethodTree method = (MethodTree) wrapper.getMembers().get(0);

        List<String> declaring = new ArrayList<>();
        List<String> assigning = new ArrayList<>();
        for (StatementTree statement : method.getBody().getStatements()) {
            if (statement instanceof ClassTree) {
                classes.add(textOf(statement, job));
            } else if (statement instanceof VariableTree variable) {
                String type = variable.getType() == null ? "var" : variable.getType().toString();
                variables.put(variable.getName().toString(), "var".equals(type) ? null : type);
                if (variable.getInitializer() != null) {
                    String assignment = assignmentOf(variable, type, job);
                    assigning.add(assignment);
                    declaring.add(type + " " + assignment);
                }
            } else {
                String source = textOf(statement, job);
                assigning.add(source);
                declaring.add(declareIfNew(source) ? "var " + source : source);
            }
        }

        head = String.join("\n", declaring);
        assignments = String.join("\n", assigning);
    }

    /** The source of a part of the parsed head. */
    private String textOf(Tree tree, Compiler.Job job) {
        SourcePositions positions = Trees.instance(job.task()).getSourcePositions();
        int start = (int) positions.getStartPosition(job.unit(), tree);
        int end = (int) positions.getEndPosition(job.unit(), tree);
        return (OPENING + head).substring(start, end);
    }

    /** The statement that gives a declared variable its first value. */
    private String assignmentOf(VariableTree variable, String type, Compiler.Job job) {
        String value = textOf(variable.getInitializer(), job);
        // Bare braces make an array only in a declaration.
        if (variable.getInitializer() instanceof NewArrayTree array && array.getType() == null) {
            value = "new " + type + " " + value;
        }
        return variable.getName() + " = " + value + ";";
    }

    /** Adds the variable that a statement assigns to, and returns true, if that variable is new. */
    private boolean declareIfNew(String statement) {
        Matcher assignment = ASSIGNMENT.matcher(statement);
        if (!assignment.lookingAt() || variables.containsKey(assignment.group(1))) {
            return false;
        }
        variables.put(assignment.group(1), null);
        return true;
    }

    /** The statements before the tail, as the finished class and an exported test have them. */
    String finishedHead() {
        return assignments == null ? head : assignments;
    }

    /** The classes and fields that a setup adds to the compiled class. Any other role adds none. */
    List<String> declarations() {
        List<String> declarations = new ArrayList<>();
        for (String declaration : classes) {
            declarations.add("static " + declaration);
        }
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            String type = variable.getValue() == null ? "Object" : variable.getValue();
            declarations.add(type + " " + variable.getKey() + ";");
        }
        return declarations;
    }

    /** What the inferred types show to be wrong with the definition, or null. */
    String problem() {
        if (doubt != null) {
            return doubt;
        }
        boolean needsValue = is("create") || !definition.get("result").isNull();
        if (needsValue && "void".equals(result)) {
            return "`"
                    + definition.text("source")
                    + "` gives no value, but the method has a result";
        }
        return null;
    }

    /** A text that changes whenever an inferred type does. */
    String knowledge() {
        return parameters + result + toFuture + variables + captured;
    }
}
