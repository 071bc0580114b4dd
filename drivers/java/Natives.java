package pertinent.driver;

import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.BaseStream;

/**
 * Describes the Java types that the compiled definitions have come to have.
 *
 * <p>A definition is a piece of the binding's source, and a shape is the form of one of its values.
 * The protocol calls the description of a shape's Java type a native (see docs/protocol.md). Its
 * notes are for the exporter, and say how source makes the same calls as the driver does.
 */
final class Natives {
    /** The types of result that can be read only once. */
    private static final List<Class<?>> READ_ONCE =
            List.of(Iterator.class, Enumeration.class, BaseStream.class);

    // The errors to allow in a decimal, which leave room for some rounding in each type.
    private static final double FLOAT_TOLERANCE = 1e-4;
    private static final double DOUBLE_TOLERANCE = 1e-9;

    private final Scope scope;
    private final Map<String, Implementation> implementations;

    /** The interfaces that the calls described so far have objects of. A stub may stand for one. */
    private final List<JavaType> interfaces = new ArrayList<>();

    Natives(Scope scope, Map<String, Implementation> implementations) {
        this.scope = scope;
        this.implementations = implementations;
    }

    /** The natives of a definition that has been compiled to a method. */
    Object ofCall(Snippet snippet, Method method) {
        List<Object> parameters = new ArrayList<>();
        for (TypedShape parameter : TypedShape.ofParameters(snippet.definition, method, scope)) {
            parameters.add(describe(parameter));
        }

        Json shape = snippet.definition.get("result");
        JavaType returned = JavaType.of(method.getGenericReturnType());
        if (!shape.isNull() && !canBe(returned.content().raw(), shape)) {
            String gives = "`" + snippet.definition.text("source") + "` gives a " + snippet.result;
            String wanted = "the method's result has the shape `" + shape.text("shape") + "`";
            throw new SetUpError(gives + ", but " + wanted);
        }

        Map<String, Object> natives = Json.object("parameters", parameters);
        natives.put("awaited", snippet.toFuture != null);
        natives.put("notes", resultNotes(snippet, returned));
        natives.put(
                "result",
                shape.isNull() ? null : describe(TypedShape.ofResult(shape, returned, scope)));
        natives.put("source", source(snippet));
        return natives;
    }

    /**
     * False only if a type is a number, a boolean or a string that could never be read as the
     * shape.
     */
    private static boolean canBe(Class<?> type, Json shape) {
        Class<?> boxed = JavaType.boxed(type);
        boolean isNumber = Numbers.FOR_INTEGERS.contains(boxed);
        if (!isNumber && boxed != Boolean.class && boxed != String.class) {
            return true;
        }

        return switch (shape.text("shape")) {
            case "option" -> canBe(type, shape.get("item"));
            case "integer" -> isNumber;
            case "boolean" -> boxed == Boolean.class;
            case "decimal", "character" -> boxed != Boolean.class;
            case "unit", "captured", "object" -> true;
            default -> boxed == String.class;
        };
    }

    /** What an exported test must know in order to keep or read the result of a definition. */
    private Map<String, Object> resultNotes(Snippet snippet, JavaType returned) {
        // A test's variable holds an object itself, and not an optional around it.
        String kind = snippet.definition.get("result").text("shape");
        boolean isKept = snippet.is("create") || "object".equals(kind) || "captured".equals(kind);
        boolean unwraps = isKept && returned.raw() == Optional.class;
        JavaType type = unwraps ? returned.argument(0) : returned;
        String spelt = unwraps ? type.spelt(scope) : snippet.result;

        Map<String, Object> notes = Json.object("type", spelt, "unwraps", unwraps);
        notes.put("kept", snippet.is("create") ? spelt : narrowerType(snippet, type.raw()));
        notes.put("hasValue", !"void".equals(snippet.result));
        notes.put("expression", snippet.tail != null);
        notes.put("statement", snippet.isStatement || snippet.toFuture != null);
        notes.put("once", READ_ONCE.stream().anyMatch(parent -> type.as(parent) != null));
        return notes;
    }

    /**
     * The type to cast a returned object to, if it is declared as a supertype of its bound class.
     */
    private String narrowerType(Snippet snippet, Class<?> declared) {
        Implementation bound =
                implementations.get(snippet.definition.get("result").text("implementation"));
        if (bound == null) {
            return null;
        }
        Class<?> actual = bound.subject.type();
        return declared != actual && declared.isAssignableFrom(actual) ? bound.type() : null;
    }

    /**
     * A definition as an exported test spells it, with only {@code $self} and numbers as
     * placeholders.
     */
    private String source(Snippet snippet) {
        Implementation implementation = implementations.get(snippet.implementation());
        if (implementation.isStaticObject(snippet.tail)) {
            return "";
        }

        String source = snippet.finishedHead().strip();
        if (snippet.tail != null) {
            source += separatorAfter(source) + awaitedTail(snippet);
        }
        if (implementation.isStatic()) {
            source = source.replace("$self", "$class");
        }
        // Any other dollar sign is doubled again, as the protocol has it.
        return implementation.fill(source).replaceAll("\\$(?!self\\b|\\d)", "\\$\\$");
    }

    private static String separatorAfter(String statements) {
        if (statements.isEmpty()) {
            return "";
        }
        String semicolon = statements.endsWith(";") ? "" : ";";
        return semicolon + (statements.contains("\n") ? "\n" : " ");
    }

    /** The expression that gives a definition's value, with any wait for it. */
    private static String awaitedTail(Snippet snippet) {
        if (snippet.toFuture == null) {
            return snippet.tail;
        }
        String future = snippet.isStatement ? snippet.tail : "(" + snippet.tail + ")";
        return future + snippet.toFuture + ".get()";
    }

    /**
     * The natives of a stub. Ask after those of the calls, which show what interface it stands for.
     */
    Object ofStub(Json definition) {
        JavaType type = interfaceOf(definition);
        List<Object> natives = new ArrayList<>();
        for (Json description : definition.get("methods").items()) {
            natives.add(ofStubMethod(description, type));
        }
        return Json.object("methods", natives);
    }

    /**
     * The interface that the binding names for a stub, or else the one that has most of its
     * methods.
     */
    private JavaType interfaceOf(Json definition) {
        String named = definition.text("implementation");
        Class<?> given = named.isEmpty() ? null : scope.type(named);
        List<Json> methods = definition.get("methods").items();

        // A stub that no call takes can be of any interface.
        JavaType fallback = JavaType.of(given == null ? Cloneable.class : given);
        return interfaces.stream()
                .filter(type -> given == null || type.raw() == given)
                .max(Comparator.comparingLong(type -> countCounterparts(methods, type)))
                .orElse(fallback);
    }

    private static long countCounterparts(List<Json> methods, JavaType type) {
        return methods.stream()
                .filter(method -> Stub.counterpart(method, type.raw()) != null)
                .count();
    }

    private Object ofStubMethod(Json description, JavaType type) {
        Method method = Stub.counterpart(description, type.raw());
        Json shape = description.get("result");
        boolean hasResult = method != null && !shape.isNull();
        if (hasResult && takesResultAsParameter(method, description)) {
            String name = method.getName();
            String advice = "give its call, as in `$self." + name + "($1)`";
            throw new SetUpError("the stub would return what `" + name + "` is passed; " + advice);
        }

        String name = method == null ? description.get("names").texts().get(0) : method.getName();
        Map<String, Object> notes = Json.object("stub", type.spelt(scope), "name", name);
        Object result = null;
        if (hasResult) {
            // The driver builds a stub's result as it does an argument.
            JavaType returned = Stub.plain(Stub.returned(type, method), shape);
            result = describe(TypedShape.ofArgument(shape, returned, scope));
        }
        return Json.object("notes", notes, "result", result);
    }

    /**
     * Whether the interface seems to take, as a further parameter, what the stub takes for a
     * result.
     */
    private static boolean takesResultAsParameter(Method method, Json description) {
        boolean takesMore =
                method.getParameterCount() > description.get("parameters").items().size();
        boolean givesTuple = "tuple".equals(description.get("result").text("shape"));
        return takesMore && (method.getReturnType() == void.class || givesTuple);
    }

    /** The native of one value. */
    private Map<String, Object> describe(TypedShape shape) {
        JavaType type = shape.type();
        if ("object".equals(shape.kind()) && type.raw().isInterface()) {
            interfaces.add(type);
        }

        List<Object> parts = new ArrayList<>();
        for (TypedShape part : shape.parts()) {
            parts.add(describe(part));
        }
        Map<String, Object> notes = valueNotes(shape);

        Map<String, Object> description =
                Json.object("name", type.spelt(scope), "parts", parts, "notes", notes);
        description.putAll(limits(shape));
        return description;
    }

    /** How source builds a value, and takes it apart. */
    private Map<String, Object> valueNotes(TypedShape shape) {
        List<String> accessors = new ArrayList<>();
        for (int position = 0; position < shape.parts().size(); position++) {
            Member accessor = shape.accessor(position);
            if (accessor != null) {
                accessors.add(accessor.getName() + (accessor instanceof Method ? "()" : ""));
            }
        }
        boolean isCompound = !shape.parts().isEmpty() && !"option".equals(shape.kind());
        Class<?> container = isCompound ? shape.container() : null;

        Map<String, Object> notes = Json.object("accessors", accessors);
        notes.put("class", shape.type().raw().getTypeName());
        notes.put("wrapped", shape.isWrapped());
        notes.put("container", container == null ? null : scope.spell(container));
        notes.put("generic", container != null && container.getTypeParameters().length > 0);

        if ("name".equals(shape.kind()) && shape.type().raw().isEnum()) {
            Map<String, Object> constants = Json.object();
            for (Map.Entry<String, Enum<?>> member : shape.members().entrySet()) {
                constants.put(member.getKey(), member.getValue().name());
            }
            notes.put("constants", constants);
        }
        return notes;
    }

    /** The bounds of an integer or a character, or the tolerance of a decimal. */
    private Map<String, Object> limits(TypedShape shape) {
        Class<?> raw = JavaType.boxed(shape.type().raw());
        if ("integer".equals(shape.kind()) && Numbers.bits(raw) > 0) {
            BigInteger limit = BigInteger.ONE.shiftLeft(Numbers.bits(raw));
            String min = limit.negate().toString();
            String max = limit.subtract(BigInteger.ONE).toString();
            return Json.object("min", min, "max", max);
        }
        if ("character".equals(shape.kind()) && raw == Character.class) {
            return Json.object("min", "0", "max", String.valueOf((int) Character.MAX_VALUE));
        }
        if ("decimal".equals(shape.kind())) {
            boolean isGeneral = raw.isAssignableFrom(Double.class);
            return Json.object(
                    "tolerance",
                    tolerance(isGeneral ? TypedShape.usual(shape.shape(), scope) : raw));
        }
        return Map.of();
    }

    private static double tolerance(Class<?> type) {
        if (type == Float.class) {
            return FLOAT_TOLERANCE;
        }
        return type == Double.class ? DOUBLE_TOLERANCE : 0;
    }
}
