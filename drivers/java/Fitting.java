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

/**
 * Says how well a Java type suits a shape, and what type an argument of that shape then has.
 *
 * <p>A shape is the form of a value in the protocol, such as a list of integers. How well is given
 * as a rank: the lower it is, the likelier that a parameter of this type is the one that is meant.
 * Ranks are only compared and added, so their sizes do no more than order the choices.
 *
 * @param classes the bound classes, by the names that the binding gives their implementations
 * @param captured the type of the values that only the program can make, such as generated ids
 */
record Fitting(Mirrors mirrors, Map<String, BoundClass> classes, String captured) {
    /**
     * The rank of a type such as {@code Object}. Any type that is meant for the shape comes before.
     */
    static final int GENERAL = 100;

    /** In place of a distance, for a type that cannot hold the shape. */
    private static final int UNSUITABLE = -1;

    // The distances of a class from that of an object. Supertypes come first, the nearest first.
    private static final int FARTHEST_SUPERTYPE = 20;
    private static final int UNRELATED_INTERFACE = 30;
    private static final int UNRELATED_CLASS = 40;

    // The ranks of the types for a shape with parts, after 0 for the usual type.
    private static final int SUPERTYPE_OF_USUAL = 2;
    private static final int OTHER_CLASS = 4;
    private static final int ARRAY = 10;
    private static final int LOSES_REPEATS = 20;

    /** The class of an implementation, and the type of its objects as source. */
    record BoundClass(Class<?> raw, String type) {}

    /** The type, as source, to give an argument, and how well that suits the parameter. */
    record Fit(String type, int rank) {}

    /** The type, as source, for a shape where nothing asks for another. It is never primitive. */
    String usual(Json shape) {
        Class<?> usual = TypedShape.usual(shape, mirrors.scope());
        List<String> parts = TypedShape.inner(shape).stream().map(this::usual).toList();
        BoundClass bound = classes.get(shape.text("implementation"));
        return switch (shape.text("shape")) {
            case "object" -> bound == null ? "Object" : bound.type();
            case "captured" -> captured;
            case "option" -> parts.get(0);
            default -> mirrors.scope().spell(usual) + typeArguments(usual, parts);
        };
    }

    /** The type arguments of a class that holds parts of these types, with their brackets. */
    private static String typeArguments(Class<?> type, List<String> parts) {
        int count = type.getTypeParameters().length;
        if (count > 0 && count == parts.size()) {
            return "<" + String.join(", ", parts) + ">";
        }
        // A list that stands for a tuple holds parts of several types.
        return count == 1 ? "<Object>" : "";
    }

    /** How a value of a shape would be passed for a parameter, or null if it cannot be. */
    Fit fit(TypeMirror parameter, Json shape) {
        TypeMirror type = mirrors.bound(parameter);
        Class<?> raw = mirrors.raw(type);
        Class<?> usual = TypedShape.usual(shape, mirrors.scope());
        boolean hasParts = !TypedShape.inner(shape).isEmpty();

        // A class that cannot be loaded also has `Object` for its raw class.
        boolean isObject = raw == Object.class && "Object".equals(mirrors.spell(type));
        boolean isWiderScalar = !hasParts && raw != usual && raw.isAssignableFrom(usual);
        if (isObject || isWiderScalar) {
            return new Fit(usual(shape), GENERAL);
        }

        if ("option".equals(shape.text("shape"))) {
            return fitOption(type, raw, shape.get("item"));
        }
        if (hasParts) {
            return fitCompound(type, raw, shape, usual);
        }

        int distance = distance(type, raw, shape, usual);
        if (distance == UNSUITABLE) {
            return null;
        }
        // A primitive type comes just before its box.
        int rank = type.getKind().isPrimitive() ? 2 * distance : 2 * distance + 1;
        return new Fit(mirrors.spell(type), rank);
    }

    /** How far a type is from the usual one for a shape that has no parts. */
    private int distance(TypeMirror type, Class<?> raw, Json shape, Class<?> usual) {
        return switch (shape.text("shape")) {
            case "integer" -> distanceAmong(Numbers.FOR_INTEGERS, raw, usual);
            case "decimal" -> distanceAmong(Numbers.FOR_DECIMALS, raw, usual);
            case "character" -> distanceAmong(List.of(String.class, Integer.class), raw, usual);
            case "string" -> distanceAmong(List.of(Character[].class), raw, usual);
            case "boolean" -> distanceAmong(List.of(), raw, usual);
            case "name" -> distanceAmong(List.of(raw.isEnum() ? raw : String.class), raw, usual);
            case "captured" -> mirrors.spellBoxed(type).equals(captured) ? 0 : 1;
            case "object" -> objectDistance(type, raw, classes.get(shape.text("implementation")));
            default -> UNSUITABLE;
        };
    }

    /** The usual class is the nearest, and the alternatives follow in their order. */
    private static int distanceAmong(List<Class<?>> alternatives, Class<?> raw, Class<?> usual) {
        if (raw == usual) {
            return 0;
        }
        return alternatives.contains(raw) ? 1 + alternatives.indexOf(raw) : UNSUITABLE;
    }

    private static int objectDistance(TypeMirror type, Class<?> raw, BoundClass bound) {
        if (type.getKind() != TypeKind.DECLARED) {
            return UNSUITABLE;
        }
        int steps = bound == null ? -1 : Accessors.lineage(bound.raw()).indexOf(raw);
        if (steps >= 0) {
            return Math.min(steps, FARTHEST_SUPERTYPE);
        }
        // The binding may have named a factory, or no class at all, so another class is only
        // unlikely.
        return raw.isInterface() ? UNRELATED_INTERFACE : UNRELATED_CLASS;
    }

    /** An option is an optional, or else any type for its item that can be null. */
    private Fit fitOption(TypeMirror type, Class<?> raw, Json item) {
        if (TypedShape.PRIMITIVE_OPTIONALS.containsKey(raw)) {
            return new Fit(mirrors.spell(type), 0);
        }
        if (raw == Optional.class) {
            return fitGeneric((DeclaredType) type, List.of(item), 0);
        }
        return type.getKind().isPrimitive() ? null : fit(type, item);
    }

    /** Fits a collection, a map, a tuple or a record. */
    private Fit fitCompound(TypeMirror type, Class<?> raw, Json shape, Class<?> usual) {
        List<Json> parts = TypedShape.inner(shape);
        boolean isMap = "map".equals(shape.text("shape"));
        if (type instanceof ArrayType array) {
            return fitArray(array, shape);
        }
        if (!(type instanceof DeclaredType declared)) {
            return null;
        }

        int rank = 0;
        if (raw != usual) {
            rank = raw.isAssignableFrom(usual) ? SUPERTYPE_OF_USUAL : OTHER_CLASS;
        }
        if (isMap) {
            return Map.class.isAssignableFrom(raw) ? fitGeneric(declared, parts, rank) : null;
        }
        if (raw == Map.Entry.class && parts.size() == 2) {
            return fitGeneric(declared, parts, rank);
        }
        if (raw == Iterable.class || Collection.class.isAssignableFrom(raw)) {
            boolean losesRepeats = Set.class.isAssignableFrom(raw) && usual != Set.class;
            return fitGeneric(declared, parts, losesRepeats ? LOSES_REPEATS : rank);
        }

        // Any class outside the JDK may serve as a record.
        boolean mayBeRecord = raw.getClassLoader() != null && !raw.isInterface();
        if (shape.has("items") && (raw == usual || mayBeRecord)) {
            return new Fit(mirrors.spell(type), rank);
        }
        return null;
    }

    /** An array suits if its component suits every part. */
    private Fit fitArray(ArrayType array, Json shape) {
        TypeMirror component = array.getComponentType();
        List<Fit> fits = new ArrayList<>();
        for (Json part : TypedShape.inner(shape)) {
            fits.add(fit(component, part));
        }
        if ("map".equals(shape.text("shape")) || fits.contains(null)) {
            return null;
        }

        Fit first = fits.get(0);
        boolean takesItemType = component.getKind() == TypeKind.TYPEVAR && fits.size() == 1;
        String type = takesItemType ? first.type() + "[]" : mirrors.spell(array);
        return new Fit(type, ARRAY + first.rank());
    }

    /** Fits a type whose arguments are the types of the parts. */
    private Fit fitGeneric(DeclaredType type, List<Json> parts, int rank) {
        List<? extends TypeMirror> arguments = type.getTypeArguments();
        if (arguments.size() != parts.size()) {
            return new Fit(mirrors.spell(type), rank);
        }

        List<String> spelt = new ArrayList<>();
        for (int index = 0; index < parts.size(); index++) {
            TypeMirror argument = arguments.get(index);
            Fit fit = fit(argument, parts.get(index));
            if (fit == null) {
                return null;
            }
            spelt.add(
                    allowsSubtypes(argument) ? fit.type() : mirrors.spell(mirrors.bound(argument)));
        }
        return new Fit(mirrors.name(type) + "<" + String.join(", ", spelt) + ">", rank);
    }

    /** Whether a type argument is a variable, {@code ?} or {@code ? extends}. */
    private static boolean allowsSubtypes(TypeMirror argument) {
        if (argument instanceof WildcardType wildcard) {
            return wildcard.getSuperBound() == null;
        }
        return argument.getKind() == TypeKind.TYPEVAR;
    }
}
