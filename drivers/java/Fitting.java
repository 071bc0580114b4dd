package pertinent.driver;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.WildcardType;

/** Says how well a Java type suits a shape, and what type an argument of that shape then has. */
record Fitting(Mirrors mirrors, Map<String, Known> owners, String captured) {
    /**
     * The rank of a type that takes anything, which any type that is meant for the shape comes
     * before.
     */
    static final int GENERAL = 100;

    /** The class of an implementation, and the type of its objects. */
    record Known(Class<?> raw, String type) {}

    /** The lower its rank, the likelier a parameter is the one that is meant. */
    record Fit(String type, int rank) {}

    /** The type for a shape where nothing asks for another. It is never primitive. */
    String usual(Json shape) {
        Class<?> usual = Form.usual(shape, mirrors.scope());
        List<String> parts = Form.inner(shape).stream().map(this::usual).toList();
        Known owner = owners.get(shape.text("implementation"));
        return switch (shape.text("shape")) {
            case "object" -> owner == null ? "Object" : owner.type();
            case "captured" -> captured;
            case "option" -> parts.get(0);
            default -> {
                int count = usual.getTypeParameters().length;
                String arguments = count == parts.size() ? String.join(", ", parts) : "Object";
                yield mirrors.scope().spell(usual)
                        + (count == 0 || count > 1 && count != parts.size()
                                ? ""
                                : "<" + arguments + ">");
            }
        };
    }

    /** Null if no value of the shape can be passed for the type. */
    Fit fit(TypeMirror parameter, Json shape) {
        TypeMirror type = mirrors.bound(parameter);
        Class<?> raw = mirrors.raw(type);
        Class<?> usual = Form.usual(shape, mirrors.scope());
        String kind = shape.text("shape");
        boolean isGeneral =
                raw == Object.class && "Object".equals(mirrors.spell(type))
                        || raw != usual
                                && raw.isAssignableFrom(usual)
                                && Form.inner(shape).isEmpty();
        if (isGeneral) {
            return new Fit(usual(shape), GENERAL);
        }
        int rank =
                switch (kind) {
                    case "integer" -> rank(Numbers.FOR_INTEGERS, raw, usual);
                    case "decimal" -> rank(Numbers.FOR_DECIMALS, raw, usual);
                    case "character" -> rank(List.of(String.class, Integer.class), raw, usual);
                    case "string" -> raw == usual ? 0 : raw == Character[].class ? 1 : -1;
                    case "boolean" -> raw == usual ? 0 : -1;
                    case "name" -> raw == usual ? 0 : raw.isEnum() || raw == String.class ? 1 : -1;
                    case "captured" -> mirrors.spellBoxed(type).equals(captured) ? 0 : 1;
                    case "object" ->
                            objectRank(raw, type, owners.get(shape.text("implementation")));
                    default -> -1;
                };
        if (rank >= 0 || Form.inner(shape).isEmpty()) {
            return rank < 0
                    ? null
                    : new Fit(
                            mirrors.spell(type), 2 * rank + (type.getKind().isPrimitive() ? 0 : 1));
        }
        return "option".equals(kind)
                ? option(type, raw, shape.get("item"))
                : compound(type, raw, shape, usual);
    }

    private static int rank(List<Class<?>> likeliest, Class<?> raw, Class<?> usual) {
        return raw == usual ? 0 : likeliest.contains(raw) ? 1 + likeliest.indexOf(raw) : -1;
    }

    private static int objectRank(Class<?> raw, TypeMirror type, Known owner) {
        if (type.getKind() != TypeKind.DECLARED) {
            return -1;
        }
        int distance = owner == null ? -1 : Accessors.lineage(owner.raw()).indexOf(raw);
        // The binding may have named a factory, or none at all, so another class is only unlikely.
        return distance >= 0 ? Math.min(distance, 20) : raw.isInterface() ? 30 : 40;
    }

    private Fit option(TypeMirror type, Class<?> raw, Json item) {
        if (Form.PRIMITIVE_OPTIONALS.containsKey(raw)) {
            return new Fit(mirrors.spell(type), 0);
        }
        if (raw == Optional.class) {
            return generic((DeclaredType) type, List.of(item), 0);
        }
        return type.getKind().isPrimitive() ? null : fit(type, item);
    }

    private Fit compound(TypeMirror type, Class<?> raw, Json shape, Class<?> usual) {
        List<Json> parts = Form.inner(shape);
        boolean isMap = "map".equals(shape.text("shape"));
        if (type instanceof ArrayType array) {
            List<Fit> fits =
                    parts.stream().map(part -> fit(array.getComponentType(), part)).toList();
            boolean isLoose =
                    array.getComponentType().getKind() == TypeKind.TYPEVAR && parts.size() == 1;
            return isMap || fits.stream().anyMatch(each -> each == null)
                    ? null
                    : new Fit(
                            isLoose ? fits.get(0).type() + "[]" : mirrors.spell(type),
                            10 + fits.get(0).rank());
        }
        if (!(type instanceof DeclaredType declared)) {
            return null;
        }
        int rank = raw == usual ? 0 : raw.isAssignableFrom(usual) ? 2 : 4;
        if (isMap ? Map.class.isAssignableFrom(raw) : raw == Map.Entry.class && parts.size() == 2) {
            return generic(declared, parts, rank);
        }
        if (!isMap && (raw == Iterable.class || Collection.class.isAssignableFrom(raw))) {
            boolean losesRepeats = Set.class.isAssignableFrom(raw) && usual != Set.class;
            return generic(declared, parts, losesRepeats ? 20 : rank);
        }
        boolean isRecord =
                shape.has("items")
                        && (raw == usual || raw.getClassLoader() != null && !raw.isInterface());
        return isRecord ? new Fit(mirrors.spell(type), rank) : null;
    }

    /**
     * A type whose arguments are those of its parts. A wildcard or variable becomes the part's own
     * type.
     */
    private Fit generic(DeclaredType type, List<Json> parts, int rank) {
        List<? extends TypeMirror> arguments = type.getTypeArguments();
        if (arguments.size() != parts.size()) {
            return new Fit(mirrors.spell(type), rank);
        }
        List<String> spelt = new ArrayList<>();
        for (TypeMirror argument : arguments) {
            Fit fit = fit(argument, parts.get(spelt.size()));
            if (fit == null) {
                return null;
            }
            boolean isLoose =
                    argument.getKind() == TypeKind.TYPEVAR
                            || argument instanceof WildcardType wildcard
                                    && wildcard.getSuperBound() == null;
            spelt.add(isLoose ? fit.type() : mirrors.spell(mirrors.bound(argument)));
        }
        return new Fit(mirrors.name(type) + "<" + String.join(", ", spelt) + ">", rank);
    }
}
