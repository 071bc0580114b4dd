package pertinent.driver;

import com.sun.source.tree.ArrayAccessTree;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewArrayTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.type.WildcardType;

/**
 * Reads from an analysed draft of the binding's class what types its definitions have.
 *
 * <p>A definition is a piece of the binding's source. Its parameters {@code $1}, {@code $2} and so
 * on are known only by their shapes, such as "integer". Each takes the Java type that its first use
 * asks for. What is learnt is written into the {@link Snippet} and the {@link Implementation}, from
 * which the next draft is made.
 *
 * <p>The draft has errors while types are unknown, so nothing here relies on the compiler's choice
 * of overload.
 */
final class Inference extends TreePathScanner<Void, Void> {
    private static final Set<Tree.Kind> ARITHMETIC =
            Set.of(
                    Tree.Kind.PLUS,
                    Tree.Kind.MINUS,
                    Tree.Kind.MULTIPLY,
                    Tree.Kind.DIVIDE,
                    Tree.Kind.REMAINDER,
                    Tree.Kind.UNARY_MINUS);

    /** The expressions whose type depends on the overload that the compiler has tried. */
    private static final Set<Tree.Kind> TYPED_BY_CONTEXT =
            Set.of(
                    Tree.Kind.LAMBDA_EXPRESSION,
                    Tree.Kind.MEMBER_REFERENCE,
                    Tree.Kind.CONDITIONAL_EXPRESSION,
                    Tree.Kind.SWITCH_EXPRESSION);

    /** The generic types that hold one value without changing its shape. */
    private static final List<Class<?>> WRAPPERS =
            List.of(Optional.class, Future.class, CompletionStage.class);

    private static final Map<String, String> PRIMITIVES =
            Map.ofEntries(
                    Map.entry("Long", "long"),
                    Map.entry("Integer", "int"),
                    Map.entry("Short", "short"),
                    Map.entry("Byte", "byte"),
                    Map.entry("Double", "double"),
                    Map.entry("Float", "float"),
                    Map.entry("Boolean", "boolean"),
                    Map.entry("Character", "char"));

    private final Compiler.Job job;
    private final Trees trees;
    private final Mirrors mirrors;
    private final Fitting fitting;
    private final Overloads overloads;
    private final List<Snippet> snippets;
    private final Map<String, Implementation> implementations;

    /** The type of each implementation's objects in this draft, as source. */
    private final Map<Implementation, String> draftTypes = new HashMap<>();

    /** The definition whose method is being read, or null between methods. */
    private Snippet snippet;

    /** The implementation of that definition, or null if it has none. */
    private Implementation implementation;

    /** The type of {@code $self} in that definition. */
    private TypeMirror self;

    /** The expression that gives the value of that definition. */
    private Tree tail;

    Inference(
            Compiler.Job job,
            Scope scope,
            List<Snippet> snippets,
            Map<String, Implementation> implementations) {
        this.job = job;
        this.snippets = snippets;
        this.implementations = implementations;
        trees = Trees.instance(job.task());
        mirrors = new Mirrors(job.task().getTypes(), job.task().getElements(), scope);

        Map<String, Fitting.BoundClass> classes = new HashMap<>();
        for (Map.Entry<String, Implementation> entry : implementations.entrySet()) {
            Implementation bound = entry.getValue();
            String type = bound.type();
            draftTypes.put(bound, type);
            classes.put(entry.getKey(), new Fitting.BoundClass(bound.subject.type(), type));
        }
        fitting = new Fitting(mirrors, classes, capturedType(snippets));
        overloads = new Overloads(mirrors, fitting);
    }

    /** The type of the values that only the program can make, if all calls agree on it. */
    private static String capturedType(List<Snippet> snippets) {
        List<String> types =
                snippets.stream()
                        .map(snippet -> snippet.captured)
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList();
        return types.size() == 1 ? types.get(0) : "Object";
    }

    /** Reads the whole draft. */
    void learn() {
        for (Implementation bound : implementations.values()) {
            bound.forget();
        }
        scan(new TreePath(job.unit()), null);
    }

    private TypeMirror typeOf(Tree tree) {
        return trees.getTypeMirror(new TreePath(getCurrentPath(), tree));
    }

    @Override
    public Void visitMethod(MethodTree method, Void unused) {
        String name = method.getName().toString();
        if (!name.startsWith(Generator.METHOD_PREFIX)) {
            // Inside a definition, this is a method of an anonymous class.
            return snippet == null ? null : super.visitMethod(method, unused);
        }

        snippet = snippets.get(Integer.parseInt(name.substring(Generator.METHOD_PREFIX.length())));
        implementation = implementations.get(snippet.implementation());
        ExecutableElement element = (ExecutableElement) trees.getElement(getCurrentPath());
        self = element.getParameters().get(0).asType();

        // This draft is better informed than the last, so the parameters start again.
        snippet.doubt = null;
        Collections.fill(snippet.parameters, null);
        scan(method.getBody(), unused);

        for (int position = 0; position < snippet.shapes.size(); position++) {
            if (snippet.parameters.get(position) == null) {
                snippet.parameters.set(position, defaultType(snippet.shapes.get(position)));
            }
        }
        snippet = null;
        return null;
    }

    /**
     * The type of a parameter that no use asks anything of. It is primitive if it can be, since the
     * source may compare it with {@code ==}.
     */
    private String defaultType(Json shape) {
        String type = fitting.usual(shape);
        // An option has the type of its item, but must be able to be null.
        return shape.has("item") ? type : PRIMITIVES.getOrDefault(type, type);
    }

    /**
     * The position of the parameter that an expression is, or those that it does arithmetic with.
     */
    private List<Integer> parametersIn(Tree tree) {
        if (tree instanceof IdentifierTree identifier) {
            String name = identifier.getName().toString();
            if (!name.matches("\\$[1-9]\\d?")) {
                return List.of();
            }
            int position = Integer.parseInt(name.substring(1)) - 1;
            return position < snippet.shapes.size() ? List.of(position) : List.of();
        }
        if (tree instanceof ParenthesizedTree parenthesized) {
            return parametersIn(parenthesized.getExpression());
        }

        List<Integer> numbers = new ArrayList<>();
        for (Tree operand : arithmeticOperands(tree)) {
            for (int position : parametersIn(operand)) {
                String kind = snippet.shapes.get(position).text("shape");
                if ("integer".equals(kind) || "decimal".equals(kind)) {
                    numbers.add(position);
                }
            }
        }
        return numbers;
    }

    /**
     * The operands of an arithmetic operator. Any other expression, even a joining of strings, has
     * none.
     */
    private List<Tree> arithmeticOperands(Tree tree) {
        if (tree instanceof UnaryTree unary && ARITHMETIC.contains(tree.getKind())) {
            return List.of(unary.getExpression());
        }
        if (tree instanceof BinaryTree binary && ARITHMETIC.contains(tree.getKind())) {
            List<Tree> operands = List.of(binary.getLeftOperand(), binary.getRightOperand());
            return operands.stream().anyMatch(this::isString) ? List.of() : operands;
        }
        return List.of();
    }

    private boolean isString(Tree expression) {
        TypeMirror type = typeOf(expression);
        return Mirrors.isKnown(type) && mirrors.raw(type) == String.class;
    }

    /** Gives a type to the parameters of an expression that have none yet. */
    private void give(Tree value, String type) {
        for (int position : parametersIn(value)) {
            if (snippet.parameters.get(position) == null) {
                snippet.parameters.set(position, type);
            }
        }
    }

    /** The shape of the first parameter of an expression, or null if it has none. */
    private Json shapeOf(Tree value) {
        List<Integer> positions = parametersIn(value);
        return positions.isEmpty() ? null : snippet.shapes.get(positions.get(0));
    }

    /** Learns from a place where an expression must have some type. */
    private void expect(Tree value, TypeMirror type) {
        Json shape = Mirrors.isKnown(type) ? shapeOf(value) : null;
        Fitting.Fit fit = shape == null ? null : fitting.fit(type, shape);
        if (fit == null) {
            return;
        }

        // In `(Object) $1`, the value is likely to be compared with the receiver's elements.
        String element = null;
        if (fit.rank() == Fitting.GENERAL && self.getKind() == TypeKind.DECLARED) {
            element = overloads.firstElementType((DeclaredType) self, shape);
        }
        give(value, element == null ? fit.type() : element);
    }

    private void expectInt(Tree value) {
        expect(value, mirrors.types().getPrimitiveType(TypeKind.INT));
    }

    @Override
    public Void visitTypeCast(TypeCastTree cast, Void unused) {
        expect(cast.getExpression(), typeOf(cast.getType()));
        return super.visitTypeCast(cast, unused);
    }

    @Override
    public Void visitAssignment(AssignmentTree assignment, Void unused) {
        expect(assignment.getExpression(), typeOf(assignment.getVariable()));
        return super.visitAssignment(assignment, unused);
    }

    @Override
    public Void visitCompoundAssignment(CompoundAssignmentTree assignment, Void unused) {
        expect(assignment.getExpression(), typeOf(assignment.getVariable()));
        return super.visitCompoundAssignment(assignment, unused);
    }

    @Override
    public Void visitArrayAccess(ArrayAccessTree access, Void unused) {
        expectInt(access.getIndex());
        return super.visitArrayAccess(access, unused);
    }

    @Override
    public Void visitNewArray(NewArrayTree array, Void unused) {
        for (Tree length : array.getDimensions()) {
            expectInt(length);
        }
        if (array.getInitializers() != null && typeOf(array) instanceof ArrayType type) {
            for (Tree item : array.getInitializers()) {
                expect(item, type.getComponentType());
            }
        }
        return super.visitNewArray(array, unused);
    }

    @Override
    public Void visitVariable(VariableTree variable, Void unused) {
        if (snippet == null || variable.getInitializer() == null) {
            return null;
        }
        String name = variable.getName().toString();
        Element element = trees.getElement(getCurrentPath());
        TypeMirror type = element == null ? null : element.asType();
        boolean lacksType =
                snippet.variables.containsKey(name) && snippet.variables.get(name) == null;

        if (Generator.VALUE_VARIABLE.equals(name)) {
            tail = variable.getInitializer();
            learnResult(typeOf(tail));
        } else if (lacksType && Mirrors.isKnown(type)) {
            snippet.variables.put(name, mirrors.spell(type));
        } else {
            expect(variable.getInitializer(), type);
        }
        return super.visitVariable(variable, unused);
    }

    /** Learns the type of a definition's result from that of its last expression. */
    private void learnResult(TypeMirror value) {
        snippet.toFuture = null;
        if (!Mirrors.isKnown(value)) {
            snippet.result = value != null && value.getKind() == TypeKind.VOID ? "void" : "Object";
            return;
        }

        TypeMirror type = learnWait(value);
        boolean isOptional = mirrors.raw(type) == Optional.class;
        if (!snippet.is("create")) {
            snippet.result = mirrors.spell(type);
        } else if (isOptional) {
            String optional = mirrors.scope().spell(Optional.class);
            snippet.result = optional + "<" + draftTypes.get(implementation) + ">";
        } else {
            snippet.result = draftTypes.get(implementation);
        }

        if ("captured".equals(snippet.definition.get("result").text("shape"))) {
            if (isOptional) {
                type = mirrors.bound(mirrors.arguments(type, Optional.class).get(0));
            }
            snippet.captured = mirrors.spellBoxed(type);
        }
    }

    /** Learns whether a value must be waited for, and returns its type after any wait. */
    private TypeMirror learnWait(TypeMirror value) {
        // A bound class may itself be a future, and its new object is then not waited for.
        Class<?> raw = mirrors.raw(value);
        if (raw == implementation.subject.type() && snippet.is("create")) {
            return value;
        }

        List<? extends TypeMirror> content;
        if (Future.class.isAssignableFrom(raw)) {
            snippet.toFuture = "";
            content = mirrors.arguments(value, Future.class);
        } else if (CompletionStage.class.isAssignableFrom(raw)) {
            snippet.toFuture = ".toCompletableFuture()";
            content = mirrors.arguments(value, CompletionStage.class);
        } else {
            return value;
        }
        return content.isEmpty() ? mirrors.of(Object.class) : mirrors.bound(content.get(0));
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
        if (snippet == null) {
            return null;
        }
        if (call.getMethodSelect() instanceof MemberSelectTree select) {
            String name = select.getIdentifier().toString();
            learnCall(call, typeOf(select.getExpression()), name, call.getArguments());
        } else {
            learnImportedCall(call);
        }
        return super.visitMethodInvocation(call, unused);
    }

    /** Learns from a call by a bare name, through each static import that could provide it. */
    private void learnImportedCall(MethodInvocationTree call) {
        String name = call.getMethodSelect().toString();
        for (String imported : mirrors.scope().imports()) {
            boolean mayProvide = imported.endsWith("." + name) || imported.endsWith(".*");
            if (imported.startsWith("static ") && mayProvide) {
                String holder = imported.substring("static ".length(), imported.lastIndexOf('.'));
                learnCall(
                        call, mirrors.of(mirrors.scope().type(holder)), name, call.getArguments());
            }
        }
    }

    @Override
    public Void visitNewClass(NewClassTree call, Void unused) {
        if (snippet != null) {
            learnCall(call, typeOf(call.getIdentifier()), "<init>", call.getArguments());
        }
        return super.visitNewClass(call, unused);
    }

    /** Chooses the overload that a call means, and gives its arguments the types that it takes. */
    private void learnCall(
            Tree call, TypeMirror target, String name, List<? extends ExpressionTree> values) {
        if (!Mirrors.isKnown(target) || !(mirrors.bound(target) instanceof DeclaredType receiver)) {
            return;
        }
        List<Overloads.Argument> arguments = values.stream().map(this::argumentOf).toList();
        if (implementation != null
                && implementation.infersArguments()
                && mirrors.raw(receiver) == implementation.subject.type()) {
            learnTypeArguments(call, (DeclaredType) receiver.asElement().asType(), name, arguments);
        }

        List<Overloads.Choice> choices = overloads.choices(receiver, name, arguments);
        if (choices.isEmpty()) {
            return;
        }
        for (int index = 0; index < values.size(); index++) {
            give(values.get(index), choices.get(0).types().get(index));
        }

        if (couldTakePositionOrElement(arguments, choices)) {
            String casts = "`(int) " + values.get(0) + "` or `(Object) " + values.get(0) + "`";
            snippet.doubt = "`" + call + "` could take a position or an element; write " + casts;
        }
    }

    private Overloads.Argument argumentOf(ExpressionTree value) {
        Json shape = shapeOf(value);
        boolean hasFixedType = shape == null && !TYPED_BY_CONTEXT.contains(value.getKind());
        return new Overloads.Argument(shape, hasFixedType ? typeOf(value) : null);
    }

    /** Whether a call is as ambiguous as {@code list.remove($1)} on a list of integers. */
    private static boolean couldTakePositionOrElement(
            List<Overloads.Argument> arguments, List<Overloads.Choice> choices) {
        if (arguments.size() != 1 || arguments.get(0).shape() == null) {
            return false;
        }
        TypeMirror likeliest = choices.get(0).member().getParameters().get(0).asType();
        return likeliest.getKind() == TypeKind.INT
                && choices.stream().anyMatch(Overloads.Choice::takesElement);
    }

    /**
     * Learns the implementation's type arguments from a call of it. {@code generic} is its class as
     * it is declared, with its type variables.
     */
    private void learnTypeArguments(
            Tree call, DeclaredType generic, String name, List<Overloads.Argument> arguments) {
        List<Overloads.Choice> choices = overloads.choices(generic, name, arguments);
        if (choices.isEmpty()) {
            return;
        }
        Overloads.Choice choice = choices.get(0);
        ExecutableType method =
                (ExecutableType) mirrors.types().asMemberOf(generic, choice.member());

        for (int index = 0; index < arguments.size(); index++) {
            TypeMirror parameter =
                    Overloads.parameterFor(index, method.getParameterTypes(), choice.spreads());
            observe(parameter, arguments.get(index), Implementation.Evidence.PASSED);
        }

        Json result = snippet.definition.get("result");
        if (call == tail && !result.isNull()) {
            Overloads.Argument value = new Overloads.Argument(result, null);
            observe(method.getReturnType(), value, Implementation.Evidence.RETURNED);
        }
    }

    /** Notes what a value shows of the implementation's type variables within its declared type. */
    private void observe(
            TypeMirror declared, Overloads.Argument value, Implementation.Evidence evidence) {
        TypeMirror type =
                declared instanceof WildcardType wildcard
                        ? Mirrors.writtenBound(wildcard)
                        : declared;
        if (type instanceof TypeVariable variable) {
            observeVariable(variable, value, evidence);
            return;
        }
        if (type == null || value.shape() == null) {
            return;
        }

        List<? extends TypeMirror> innerTypes = innerTypes(type);
        List<Json> innerShapes =
                isWrapper(type)
                        ? Collections.nCopies(innerTypes.size(), value.shape())
                        : TypedShape.inner(value.shape());
        if (innerTypes.size() == innerShapes.size()) {
            for (int index = 0; index < innerTypes.size(); index++) {
                Overloads.Argument part = new Overloads.Argument(innerShapes.get(index), null);
                observe(innerTypes.get(index), part, evidence);
            }
        }
    }

    private void observeVariable(
            TypeVariable variable, Overloads.Argument value, Implementation.Evidence evidence) {
        Fitting.Fit fit = value.shape() == null ? null : fitting.fit(variable, value.shape());
        if (variable.asElement().getEnclosingElement().getKind() == ElementKind.METHOD) {
            return;
        }

        String name = variable.asElement().toString();
        if (fit != null) {
            implementation.observe(name, fit.type(), evidence);
        } else if (Mirrors.isKnown(value.type())) {
            implementation.observe(name, mirrors.spellBoxed(value.type()), evidence);
        }
    }

    /** The component of an array, or the arguments of a generic type. */
    private static List<? extends TypeMirror> innerTypes(TypeMirror type) {
        if (type instanceof ArrayType array) {
            return List.of(array.getComponentType());
        }
        return type instanceof DeclaredType declared ? declared.getTypeArguments() : List.of();
    }

    private boolean isWrapper(TypeMirror type) {
        if (!Mirrors.isKnown(type)) {
            return false;
        }
        Class<?> raw = mirrors.raw(type);
        return WRAPPERS.stream().anyMatch(wrapper -> wrapper.isAssignableFrom(raw));
    }
}
