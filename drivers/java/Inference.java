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
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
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
 * Reads from an analysed draft what types the definitions have. A parameter takes the type that its
 * first use asks for. The draft has errors while types are unknown, so nothing here relies on the
 * compiler's choice of overload.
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

    private final Compiler.Job job;
    private final Trees trees;
    private final Mirrors mirrors;
    private final Fitting fitting;
    private final Overloads overloads;
    private final List<Snippet> snippets;
    private final Map<String, Owner> owners;

    /** The type of each implementation's objects in the draft. */
    private final Map<Owner, String> selves = new HashMap<>();

    private Snippet snippet;
    private Owner owner;
    private TypeMirror self;

    /** The expression that gives the value of the definition in hand. */
    private Tree tail;

    Inference(Compiler.Job job, Scope scope, List<Snippet> snippets, Map<String, Owner> owners) {
        this.job = job;
        this.snippets = snippets;
        this.owners = owners;
        trees = Trees.instance(job.task());
        mirrors = new Mirrors(job.task().getTypes(), job.task().getElements(), scope);
        owners.values().forEach(each -> selves.put(each, each.type()));
        Map<String, Fitting.Known> known = new HashMap<>();
        owners.forEach(
                (name, each) ->
                        known.put(name, new Fitting.Known(each.subject.type(), each.type())));
        List<String> captured =
                snippets.stream()
                        .map(each -> each.captured)
                        .filter(each -> each != null)
                        .distinct()
                        .toList();
        fitting = new Fitting(mirrors, known, captured.size() == 1 ? captured.get(0) : "Object");
        overloads = new Overloads(mirrors, fitting);
    }

    void learn() {
        owners.values().forEach(Owner::forget);
        scan(new TreePath(job.unit()), null);
    }

    private TypeMirror typeOf(Tree tree) {
        return trees.getTypeMirror(new TreePath(getCurrentPath(), tree));
    }

    @Override
    public Void visitMethod(MethodTree method, Void unused) {
        String name = method.getName().toString();
        if (!name.startsWith("$definition")) {
            return snippet == null ? null : super.visitMethod(method, unused);
        }
        snippet = snippets.get(Integer.parseInt(name.replaceAll("\\D", "")));
        owner = owners.get(snippet.implementation());
        self =
                ((ExecutableElement) trees.getElement(getCurrentPath()))
                        .getParameters()
                        .get(0)
                        .asType();
        snippet.doubt = null;
        Collections.fill(snippet.parameters, null);
        scan(method.getBody(), unused);
        for (int at = 0; at < snippet.shapes.size(); at++) {
            if (snippet.parameters.get(at) == null) {
                snippet.parameters.set(at, unboxed(snippet.shapes.get(at)));
            }
        }
        snippet = null;
        return null;
    }

    /**
     * The type of a parameter that no use asks anything of, which may be compared with {@code ==}.
     */
    private String unboxed(Json shape) {
        String type = fitting.usual(shape);
        Map<String, String> primitives =
                Map.of(
                        "Long",
                        "long",
                        "Integer",
                        "int",
                        "Short",
                        "short",
                        "Byte",
                        "byte",
                        "Double",
                        "double",
                        "Float",
                        "float",
                        "Boolean",
                        "boolean",
                        "Character",
                        "char");
        return shape.has("item") ? type : primitives.getOrDefault(type, type);
    }

    /** The parameters that an expression is, or that it does sums with. */
    private List<Integer> parametersIn(Tree tree, boolean inSum) {
        List<Integer> found = new ArrayList<>();
        if (tree instanceof IdentifierTree name
                && name.getName().toString().matches("\\$[1-9]\\d?")) {
            int position = Integer.parseInt(name.getName().toString().substring(1)) - 1;
            if (position < snippet.shapes.size()
                    && (!inSum
                            || Set.of("integer", "decimal")
                                    .contains(snippet.shapes.get(position).text("shape")))) {
                found.add(position);
            }
        } else if (tree instanceof ParenthesizedTree inner) {
            found.addAll(parametersIn(inner.getExpression(), inSum));
        } else if (tree instanceof UnaryTree unary && ARITHMETIC.contains(tree.getKind())) {
            found.addAll(parametersIn(unary.getExpression(), true));
        } else if (tree instanceof BinaryTree binary && ARITHMETIC.contains(tree.getKind())) {
            List<Tree> operands = List.of(binary.getLeftOperand(), binary.getRightOperand());
            boolean isText =
                    operands.stream()
                            .map(this::typeOf)
                            .anyMatch(
                                    each ->
                                            Mirrors.isKnown(each)
                                                    && mirrors.raw(each) == String.class);
            operands.forEach(
                    operand -> found.addAll(isText ? List.of() : parametersIn(operand, true)));
        }
        return found;
    }

    private void give(Tree value, String type) {
        for (int position : parametersIn(value, false)) {
            if (snippet.parameters.get(position) == null) {
                snippet.parameters.set(position, type);
            }
        }
    }

    private Json shapeOf(Tree value) {
        List<Integer> positions = parametersIn(value, false);
        return positions.isEmpty() ? null : snippet.shapes.get(positions.get(0));
    }

    private void expect(Tree value, TypeMirror type) {
        Fitting.Fit fit =
                Mirrors.isKnown(type) && shapeOf(value) != null
                        ? fitting.fit(type, shapeOf(value))
                        : null;
        if (fit != null) {
            String element =
                    fit.rank() == Fitting.GENERAL && self.getKind() == TypeKind.DECLARED
                            ? overloads.element((DeclaredType) self, shapeOf(value), "", 0)
                            : null;
            give(value, element == null ? fit.type() : element);
        }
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
        expect(access.getIndex(), mirrors.types().getPrimitiveType(TypeKind.INT));
        return super.visitArrayAccess(access, unused);
    }

    @Override
    public Void visitNewArray(NewArrayTree array, Void unused) {
        array.getDimensions()
                .forEach(each -> expect(each, mirrors.types().getPrimitiveType(TypeKind.INT)));
        if (array.getInitializers() != null && typeOf(array) instanceof ArrayType type) {
            array.getInitializers().forEach(each -> expect(each, type.getComponentType()));
        }
        return super.visitNewArray(array, unused);
    }

    @Override
    public Void visitVariable(VariableTree variable, Void unused) {
        if (snippet == null || variable.getInitializer() == null) {
            return null;
        }
        String name = variable.getName().toString();
        TypeMirror type =
                trees.getElement(getCurrentPath()) == null
                        ? null
                        : trees.getElement(getCurrentPath()).asType();
        if ("$value".equals(name)) {
            tail = variable.getInitializer();
            learnResult(typeOf(tail));
        } else if (snippet.variables.containsKey(name)
                && snippet.variables.get(name) == null
                && Mirrors.isKnown(type)) {
            snippet.variables.put(name, mirrors.spell(type));
        } else {
            expect(variable.getInitializer(), type);
        }
        return super.visitVariable(variable, unused);
    }

    private void learnResult(TypeMirror value) {
        snippet.toFuture = null;
        if (!Mirrors.isKnown(value)) {
            snippet.result = value != null && value.getKind() == TypeKind.VOID ? "void" : "Object";
            return;
        }
        Class<?> raw = mirrors.raw(value);
        boolean isItself = raw == owner.subject.type() && snippet.is("create");
        TypeMirror type = value;
        if (!isItself
                && (Future.class.isAssignableFrom(raw)
                        || CompletionStage.class.isAssignableFrom(raw))) {
            snippet.toFuture = Future.class.isAssignableFrom(raw) ? "" : ".toCompletableFuture()";
            List<? extends TypeMirror> content =
                    mirrors.arguments(
                            value,
                            snippet.toFuture.isEmpty() ? Future.class : CompletionStage.class);
            type = content.isEmpty() ? mirrors.of(Object.class) : mirrors.bound(content.get(0));
        }
        boolean isOptional = mirrors.raw(type) == Optional.class;
        snippet.result =
                !snippet.is("create")
                        ? mirrors.spell(type)
                        : isOptional
                                ? mirrors.scope().spell(Optional.class)
                                        + "<"
                                        + selves.get(owner)
                                        + ">"
                                : selves.get(owner);
        if ("captured".equals(snippet.definition.get("result").text("shape"))) {
            snippet.captured =
                    mirrors.spellBoxed(
                            isOptional
                                    ? mirrors.bound(mirrors.arguments(type, Optional.class).get(0))
                                    : type);
        }
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
        if (snippet == null) {
            return null;
        }
        if (call.getMethodSelect() instanceof MemberSelectTree select) {
            choose(
                    call,
                    typeOf(select.getExpression()),
                    select.getIdentifier().toString(),
                    call.getArguments());
        } else {
            String name = call.getMethodSelect().toString();
            for (String each : mirrors.scope().imports()) {
                if (each.startsWith("static ")
                        && (each.endsWith("." + name) || each.endsWith(".*"))) {
                    Class<?> holder =
                            mirrors.scope()
                                    .type(
                                            each.substring(
                                                    "static ".length(), each.lastIndexOf('.')));
                    choose(call, mirrors.of(holder), name, call.getArguments());
                }
            }
        }
        return super.visitMethodInvocation(call, unused);
    }

    @Override
    public Void visitNewClass(NewClassTree call, Void unused) {
        if (snippet != null) {
            choose(call, typeOf(call.getIdentifier()), "<init>", call.getArguments());
        }
        return super.visitNewClass(call, unused);
    }

    private void choose(
            Tree call, TypeMirror target, String name, List<? extends ExpressionTree> values) {
        if (!Mirrors.isKnown(target) || !(mirrors.bound(target) instanceof DeclaredType receiver)) {
            return;
        }
        List<Overloads.Argument> arguments = new ArrayList<>();
        for (ExpressionTree value : values) {
            // The type of any other expression may depend on the overload that the compiler has
            // tried.
            boolean standsAlone =
                    shapeOf(value) == null
                            && !Set.of(
                                            Tree.Kind.LAMBDA_EXPRESSION,
                                            Tree.Kind.MEMBER_REFERENCE,
                                            Tree.Kind.CONDITIONAL_EXPRESSION,
                                            Tree.Kind.SWITCH_EXPRESSION)
                                    .contains(value.getKind());
            arguments.add(
                    new Overloads.Argument(shapeOf(value), standsAlone ? typeOf(value) : null));
        }
        boolean isOwn =
                owner != null
                        && owner.infersArguments()
                        && mirrors.raw(receiver) == owner.subject.type();
        DeclaredType generic = (DeclaredType) receiver.asElement().asType();
        for (Overloads.Choice choice :
                isOwn
                        ? overloads.choices(generic, name, arguments).stream().limit(1).toList()
                        : List.<Overloads.Choice>of()) {
            ExecutableType type =
                    (ExecutableType) mirrors.types().asMemberOf(generic, choice.member());
            for (int at = 0; at < arguments.size(); at++) {
                observe(choice.parameter(type.getParameterTypes(), at), arguments.get(at), true);
            }
            if (call == tail && !snippet.definition.get("result").isNull()) {
                observe(
                        type.getReturnType(),
                        new Overloads.Argument(snippet.definition.get("result"), null),
                        false);
            }
        }
        List<Overloads.Choice> choices = overloads.choices(receiver, name, arguments);
        for (int at = 0; at < values.size() && !choices.isEmpty(); at++) {
            give(values.get(at), choices.get(0).types().get(at));
        }
        boolean takesNumber =
                arguments.size() == 1
                        && arguments.get(0).shape() != null
                        && !choices.isEmpty()
                        && choices.get(0).member().getParameters().get(0).asType().getKind()
                                == TypeKind.INT;
        if (takesNumber && choices.stream().anyMatch(Overloads.Choice::takesElement)) {
            snippet.doubt =
                    "`"
                            + call
                            + "` could take a position or an element; write `(int) "
                            + values.get(0)
                            + "` or `(Object) "
                            + values.get(0)
                            + "`";
        }
    }

    /** Notes what an argument or a result shows of the type variables of the implementation. */
    private void observe(TypeMirror declared, Overloads.Argument value, boolean isPassed) {
        TypeMirror type =
                declared instanceof WildcardType wildcard
                        ? wildcard.getSuperBound() != null
                                ? wildcard.getSuperBound()
                                : wildcard.getExtendsBound()
                        : declared;
        if (type instanceof TypeVariable variable) {
            Fitting.Fit fit = value.shape() == null ? null : fitting.fit(variable, value.shape());
            boolean isOfClass =
                    variable.asElement().getEnclosingElement().getKind() != ElementKind.METHOD;
            if (isOfClass && (fit != null || Mirrors.isKnown(value.type()))) {
                owner.observe(
                        variable.asElement().toString(),
                        fit != null ? fit.type() : mirrors.spellBoxed(value.type()),
                        isPassed);
            }
        } else if (type != null && value.shape() != null) {
            List<Json> parts = Form.inner(value.shape());
            List<? extends TypeMirror> inner =
                    type instanceof ArrayType array
                            ? List.of(array.getComponentType())
                            : type instanceof DeclaredType generic
                                    ? generic.getTypeArguments()
                                    : List.<TypeMirror>of();
            boolean isWrapper =
                    List.of(Optional.class, Future.class, CompletionStage.class).stream()
                            .anyMatch(
                                    each ->
                                            Mirrors.isKnown(type)
                                                    && each.isAssignableFrom(mirrors.raw(type)));
            for (int at = 0;
                    at < inner.size() && (isWrapper || inner.size() == parts.size());
                    at++) {
                observe(
                        inner.get(at),
                        new Overloads.Argument(isWrapper ? value.shape() : parts.get(at), null),
                        isPassed);
            }
        }
    }
}
