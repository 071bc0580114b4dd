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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The source of one definition, taken apart, with what has been found out about its types so far.
 */
final class Snippet {
    /**
     * Literals and comments, then a name that no dot comes before, then a place where a statement
     * may end.
     */
    private static final Pattern TOKEN =
            Pattern.compile(
                    "\"\"\"(?s:.*?)\"\"\"|\"(?:\\\\.|[^\"\\\\])*+\"|'(?:\\\\.|[^'\\\\])*+'"
                            + "|//.*|/\\*(?s:.*?)\\*/|((?<![\\w$.])\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*)|([;}])");

    private static final String OPENING = "class C { void m() {\n";

    final Json definition;
    final List<Json> shapes;

    /** The statements, less the expression that gives the value. */
    String head;

    /** That expression, or null. */
    String tail;

    /** The source can stand as a statement, which not every expression can. */
    boolean isStatement = true;

    /** For each parameter, its type, or null while that is unknown. */
    final List<String> parameters = new ArrayList<>();

    /** The type of the value once any wait is over. */
    String result = "void";

    /** What makes a {@code Future} of the value, or null if there is nothing to wait for. */
    String toFuture;

    /**
     * The variables of a setup with their types, which become fields so that every call can use and
     * assign them.
     */
    final Map<String, String> variables = new LinkedHashMap<>();

    /** The classes that a setup declares. */
    final List<String> classes = new ArrayList<>();

    /** A setup with assignments in place of its declarations. */
    String assignments;

    /** The type of the value if that is captured, or null. */
    String captured;

    /** Why the call could mean two things, or null. */
    String doubt;

    Snippet(Json definition, Scope scope, Compiler compiler) throws IOException {
        this.definition = definition;
        shapes = definition.get("parameters").items();
        shapes.forEach(shape -> parameters.add(null));
        String source = definition.text("source") == null ? "" : definition.text("source").strip();
        String factory =
                implementation().isEmpty()
                        ? null
                        : Description.factory(scope.subject(implementation()).owner());
        source =
                source.replace("$$", "\0")
                        .replaceAll(
                                "(new\\s+)?\\$class(?=\\s*\\()",
                                factory == null ? "new \\$class" : "\\$class." + factory)
                        .replace('\0', '$');
        List<Integer> starts = new ArrayList<>(List.of(0));
        String type = definition.text("type");
        for (Matcher token = TOKEN.matcher(source + "\n" + (type == null ? "" : type));
                token.find(); ) {
            if (token.group(1) != null && Character.isUpperCase(token.group().charAt(0))) {
                scope.mention(token.group());
            } else if (token.group(2) != null && token.end() < source.length()) {
                starts.add(token.end());
            }
        }
        for (int start : is("create") || is("call") ? starts : List.<Integer>of()) {
            String last = source.substring(start).strip().replaceAll(";$", "");
            if (tail == null
                    && parse(
                                    source.substring(0, start) + "\nvar value = (" + last + "\n);",
                                    compiler)
                            .errors()
                            .isEmpty()) {
                head = source.substring(0, start);
                tail = last;
                isStatement = parse(tail + "\n;", compiler).errors().isEmpty();
            }
        }
        if (tail == null) {
            head =
                    source
                            + (source.isEmpty()
                                            || source.endsWith(";")
                                            || parse(source, compiler).errors().isEmpty()
                                    ? ""
                                    : ";");
            Compiler.Job job = parse(head, compiler);
            if (!job.errors().isEmpty()) {
                throw new SetUpError("this is not Java: " + Compiler.message(job.errors().get(0)));
            }
            if (is("setup")) {
                lift(job);
            }
        }
    }

    boolean is(String role) {
        return role.equals(definition.text("role"));
    }

    String implementation() {
        return definition.text("implementation");
    }

    private static Compiler.Job parse(String statements, Compiler compiler) throws IOException {
        return compiler.parse(OPENING + statements + "\n} }");
    }

    /** Parts the declarations of a setup from what it does. Assigning a new name declares it. */
    private void lift(Compiler.Job job) {
        SourcePositions positions = Trees.instance(job.task()).getSourcePositions();
        String whole = OPENING + head;
        Function<Tree, String> text =
                tree ->
                        whole.substring(
                                (int) positions.getStartPosition(job.unit(), tree),
                                (int) positions.getEndPosition(job.unit(), tree));
        MethodTree method =
                (MethodTree) ((ClassTree) job.unit().getTypeDecls().get(0)).getMembers().get(0);
        List<String> declaring = new ArrayList<>();
        List<String> assigning = new ArrayList<>();
        for (StatementTree statement : method.getBody().getStatements()) {
            if (statement instanceof ClassTree) {
                classes.add(text.apply(statement));
            } else if (statement instanceof VariableTree variable) {
                String type = variable.getType() == null ? "var" : variable.getType().toString();
                variables.put(variable.getName().toString(), "var".equals(type) ? null : type);
                if (variable.getInitializer() != null) {
                    boolean isBraces =
                            variable.getInitializer() instanceof NewArrayTree array
                                    && array.getType() == null;
                    String assignment =
                            variable.getName()
                                    + " = "
                                    + (isBraces ? "new " + type + " " : "")
                                    + text.apply(variable.getInitializer())
                                    + ";";
                    assigning.add(assignment);
                    declaring.add(type + " " + assignment);
                }
            } else {
                String source = text.apply(statement);
                Matcher bare = Pattern.compile("(\\w+)\\s*=[^=]").matcher(source);
                boolean declares = bare.lookingAt() && !variables.containsKey(bare.group(1));
                if (declares) {
                    variables.put(bare.group(1), null);
                }
                assigning.add(source);
                declaring.add((declares ? "var " : "") + source);
            }
        }
        head = String.join("\n", declaring);
        assignments = String.join("\n", assigning);
    }

    /** The members that a setup adds to the class. */
    List<String> declarations() {
        List<String> all = new ArrayList<>();
        classes.forEach(each -> all.add("static " + each));
        variables.forEach(
                (variable, type) ->
                        all.add((type == null ? "Object" : type) + " " + variable + ";"));
        return all;
    }

    /** Changes whenever more has been found out. */
    String knowledge() {
        return parameters + result + toFuture + variables + captured;
    }
}
