package pertinent.driver;

import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.BaseStream;

/**
 * Tells pertinent the types that the definitions have come to have, and how source makes the same
 * calls.
 */
final class Natives {
    private final Scope scope;
    private final Map<String, Owner> owners;

    /** The interfaces that calls take objects of. */
    private final List<JavaType> interfaces = new ArrayList<>();

    Natives(Scope scope, Map<String, Owner> owners) {
        this.scope = scope;
        this.owners = owners;
    }

    Object ofCall(Snippet snippet, Method method) {
        Type[] types = method.getGenericParameterTypes();
        List<Object> parameters = new ArrayList<>();
        for (Json own : snippet.shapes) {
            parameters.add(
                    describe(
                            Form.ofArgument(
                                    own, JavaType.of(types[parameters.size() + 1]), scope)));
        }
        Json shape = snippet.definition.get("result");
        JavaType returned = JavaType.of(method.getGenericReturnType());
        Owner owner = owners.get(snippet.implementation());
        if (!shape.isNull() && !canBe(returned.content().raw(), shape)) {
            throw new SetUpError(
                    "`"
                            + snippet.definition.text("source")
                            + "` gives a "
                            + snippet.result
                            + ", but the method's result has the shape `"
                            + shape.text("shape")
                            + "`");
        }
        // A variable holds an object itself.
        boolean unwraps =
                returned.raw() == Optional.class
                        && (snippet.is("create")
                                || !shape.isNull()
                                        && Set.of("object", "captured")
                                                .contains(shape.text("shape")));
        JavaType type = unwraps ? returned.argument(0) : returned;
        Owner held = snippet.is("create") ? owner : owners.get(shape.text("implementation"));
        boolean narrows =
                held != null
                        && type.raw() != held.subject.type()
                        && type.raw().isAssignableFrom(held.subject.type());
        String spelt = unwraps ? type.spelt(scope) : snippet.result;
        String suffix = snippet.toFuture == null ? "" : snippet.toFuture + ".get()";
        Map<String, Object> notes =
                Json.object(
                        "type",
                        spelt,
                        "unwraps",
                        unwraps,
                        "kept",
                        snippet.is("create") ? spelt : narrows ? held.type() : null,
                        "hasValue",
                        !"void".equals(snippet.result),
                        "expression",
                        snippet.tail != null,
                        "statement",
                        snippet.isStatement || !suffix.isEmpty(),
                        "once",
                        List.of(Iterator.class, Enumeration.class, BaseStream.class).stream()
                                .anyMatch(each -> type.as(each) != null));
        return Json.object(
                "parameters",
                parameters,
                "awaited",
                snippet.toFuture != null,
                "notes",
                notes,
                "result",
                shape.isNull() ? null : describe(Form.ofResult(shape, returned, scope)),
                "source",
                source(snippet, owner, suffix));
    }

    /** False only where no value of a plain type could be read as the shape. */
    private static boolean canBe(Class<?> type, Json shape) {
        Class<?> boxed = JavaType.boxed(type);
        boolean isNumber = Numbers.FOR_INTEGERS.contains(boxed);
        return !isNumber && boxed != Boolean.class && boxed != String.class
                || switch (shape.text("shape")) {
                    case "option" -> canBe(type, shape.get("item"));
                    case "integer" -> isNumber;
                    case "boolean" -> boxed == Boolean.class;
                    case "decimal", "character" -> boxed != Boolean.class;
                    case "unit", "captured", "object" -> true;
                    default -> boxed == String.class;
                };
    }

    private static String source(Snippet snippet, Owner owner, String suffix) {
        if (owner.isStatic() && "$class".equals(snippet.tail)) {
            return "";
        }
        String source = (snippet.assignments == null ? snippet.head : snippet.assignments).strip();
        if (snippet.tail != null) {
            String gap =
                    source.isEmpty()
                            ? ""
                            : (source.endsWith(";") ? "" : ";")
                                    + (source.contains("\n") ? "\n" : " ");
            source +=
                    gap
                            + (snippet.isStatement || suffix.isEmpty()
                                    ? snippet.tail
                                    : "(" + snippet.tail + ")")
                            + suffix;
        }
        return owner.fill(owner.isStatic() ? source.replace("$self", "$class") : source)
                .replaceAll("\\$(?!self\\b|\\d)", "\\$\\$");
    }

    /** After those of the calls, which show what interface a stub stands for. */
    Object ofStub(Json definition) {
        List<Json> methods = definition.get("methods").items();
        String named = definition.text("implementation");
        Class<?> given = named.isEmpty() ? null : scope.type(named);
        Comparator<JavaType> likeness =
                Comparator.comparing((JavaType each) -> each.raw() == given)
                        .thenComparing(
                                each ->
                                        methods.stream()
                                                .filter(
                                                        own ->
                                                                Stub.counterpart(own, each.raw())
                                                                        != null)
                                                .count());
        JavaType type =
                interfaces.stream()
                        .filter(each -> given == null || each.raw() == given)
                        .max(likeness)
                        // A stub that no call takes can be of any interface.
                        .orElse(JavaType.of(given == null ? Cloneable.class : given));
        List<Object> natives = new ArrayList<>();
        for (Json own : methods) {
            Method method = Stub.counterpart(own, type.raw());
            Json shape = own.get("result");
            if (method != null
                    && !shape.isNull()
                    && method.getParameterCount() > own.get("parameters").items().size()
                    && (method.getReturnType() == void.class
                            || "tuple".equals(shape.text("shape")))) {
                throw new SetUpError(
                        "the stub would return what `"
                                + method.getName()
                                + "` is passed; give its call, as in `$self."
                                + method.getName()
                                + "($1)`");
            }
            natives.add(
                    Json.object(
                            "notes",
                            Json.object(
                                    "stub",
                                    type.spelt(scope),
                                    "name",
                                    method == null
                                            ? own.get("names").texts().get(0)
                                            : method.getName()),
                            "result",
                            method == null || shape.isNull()
                                    ? null
                                    : describe(
                                            Form.ofArgument(
                                                    shape,
                                                    Stub.plain(Stub.returned(type, method), shape),
                                                    scope))));
        }
        return Json.object("methods", natives);
    }

    /**
     * The native type of the protocol. Its notes say how source builds such a value, and takes it
     * apart.
     */
    private Map<String, Object> describe(Form form) {
        JavaType type = form.type();
        Class<?> raw = JavaType.boxed(type.raw());
        if ("object".equals(form.kind()) && raw.isInterface()) {
            interfaces.add(type);
        }
        List<Object> parts = new ArrayList<>();
        List<String> accessors = new ArrayList<>();
        for (Form part : form.parts()) {
            Member accessor = form.accessor(parts.size());
            if (accessor != null) {
                accessors.add(accessor.getName() + (accessor instanceof Method ? "()" : ""));
            }
            parts.add(describe(part));
        }
        boolean isCompound = !parts.isEmpty() && !"option".equals(form.kind());
        Map<String, Object> notes =
                Json.object(
                        "accessors",
                        accessors,
                        "class",
                        type.raw().getTypeName(),
                        "wrapped",
                        form.isWrapped(),
                        "container",
                        isCompound && form.container() != null
                                ? scope.spell(form.container())
                                : null,
                        "generic",
                        isCompound
                                && form.container() != null
                                && form.container().getTypeParameters().length > 0);
        if ("name".equals(form.kind()) && raw.isEnum()) {
            Map<String, Object> constants = Json.object();
            form.members().forEach((name, member) -> constants.put(name, member.name()));
            notes.put("constants", constants);
        }
        Map<String, Object> all =
                Json.object("name", type.spelt(scope), "parts", parts, "notes", notes);
        if ("integer".equals(form.kind()) && Numbers.bits(raw) > 0) {
            BigInteger limit = BigInteger.ONE.shiftLeft(Numbers.bits(raw));
            all.putAll(
                    Map.of(
                            "min",
                            limit.negate().toString(),
                            "max",
                            limit.subtract(BigInteger.ONE).toString()));
        } else if ("character".equals(form.kind()) && raw == Character.class) {
            all.putAll(Map.of("min", "0", "max", String.valueOf((int) Character.MAX_VALUE)));
        } else if ("decimal".equals(form.kind())) {
            Class<?> own =
                    raw.isAssignableFrom(Double.class) ? Form.usual(form.shape(), scope) : raw;
            all.put("tolerance", own == Float.class ? 1e-4 : own == Double.class ? 1e-9 : 0);
        }
        return all;
    }
}
