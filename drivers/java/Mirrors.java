package pertinent.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.IntersectionType;
import javax.lang.model.type.PrimitiveType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;

/** Questions about the compiler's types. */
record Mirrors(Types types, Elements elements, Scope scope) {
    static boolean isKnown(TypeMirror type) {
        return type != null
                && (type.getKind().isPrimitive()
                        || type.getKind() == TypeKind.DECLARED
                        || type.getKind() == TypeKind.ARRAY
                        || type.getKind() == TypeKind.TYPEVAR
                        || type.getKind() == TypeKind.INTERSECTION);
    }

    TypeMirror of(Class<?> type) {
        return types.erasure(elements.getTypeElement(type.getCanonicalName()).asType());
    }

    /** The type that a wildcard or a variable is known to have. */
    TypeMirror bound(TypeMirror type) {
        if (type instanceof WildcardType wildcard) {
            TypeMirror bound =
                    wildcard.getSuperBound() != null
                            ? wildcard.getSuperBound()
                            : wildcard.getExtendsBound();
            return bound == null ? of(Object.class) : bound(bound);
        }
        if (type.getKind() == TypeKind.INTERSECTION) {
            return types.erasure(((IntersectionType) type).getBounds().get(0));
        }
        // A bound that is generic may name its own variable.
        return type instanceof TypeVariable variable
                ? types.erasure(bound(variable.getUpperBound()))
                : type;
    }

    /** The class of a type, boxed. */
    Class<?> raw(TypeMirror type) {
        TypeMirror bound = bound(type);
        if (bound instanceof ArrayType array) {
            return raw(array.getComponentType()).arrayType();
        }
        TypeElement element =
                bound.getKind().isPrimitive()
                        ? types.boxedClass((PrimitiveType) bound)
                        : (TypeElement) types.asElement(bound);
        Class<?> found =
                element == null || element.getQualifiedName().isEmpty()
                        ? null
                        : scope.find(element.getQualifiedName().toString());
        return found == null ? Object.class : found;
    }

    /**
     * The type arguments that a type has as one of its supertypes. There are none if it has no such
     * supertype.
     */
    List<? extends TypeMirror> arguments(TypeMirror type, Class<?> parent) {
        TypeMirror bound = bound(type);
        if (bound.getKind() != TypeKind.DECLARED) {
            return List.of();
        }
        if (types.isSameType(types.erasure(bound), of(parent))) {
            return ((DeclaredType) bound).getTypeArguments();
        }
        return types.directSupertypes(bound).stream()
                .map(each -> arguments(each, parent))
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    String spellBoxed(TypeMirror type) {
        return type.getKind().isPrimitive() ? scope.spell(raw(type)) : spell(type);
    }

    /** As source. A type that source cannot name gives way to a supertype. */
    String spell(TypeMirror type) {
        if (type instanceof WildcardType wildcard) {
            return wildcard.getSuperBound() != null
                    ? "? super " + spell(wildcard.getSuperBound())
                    : wildcard.getExtendsBound() != null
                            ? "? extends " + spell(wildcard.getExtendsBound())
                            : "?";
        }
        TypeMirror bound = bound(type);
        if (bound instanceof ArrayType array) {
            return spell(array.getComponentType()) + "[]";
        }
        if (bound.getKind() != TypeKind.DECLARED) {
            return bound.getKind().isPrimitive()
                    ? bound.getKind().name().toLowerCase(Locale.ROOT)
                    : "Object";
        }
        DeclaredType declared = (DeclaredType) bound;
        if (!isNameable((TypeElement) declared.asElement())) {
            List<? extends TypeMirror> parents = types.directSupertypes(declared);
            return spell(parents.get(raw(parents.get(0)) == Object.class ? parents.size() - 1 : 0));
        }
        List<String> arguments = new ArrayList<>();
        for (TypeMirror argument : declared.getTypeArguments()) {
            boolean isLoose =
                    argument.getKind() == TypeKind.TYPEVAR
                            || argument.getKind() == TypeKind.INTERSECTION
                            || argument.getKind() == TypeKind.DECLARED
                                    && !isNameable((TypeElement) types.asElement(argument));
            arguments.add((isLoose ? "? extends " : "") + spell(argument));
        }
        return name(declared)
                + (arguments.isEmpty() ? "" : "<" + String.join(", ", arguments) + ">");
    }

    /** Without its type arguments. */
    String name(DeclaredType type) {
        Class<?> found = scope.find(((TypeElement) type.asElement()).getQualifiedName().toString());
        // Only a class that a setup declares has not been compiled yet.
        return found == null ? type.asElement().getSimpleName().toString() : scope.spell(found);
    }

    private boolean isNameable(TypeElement element) {
        return !element.getSimpleName().isEmpty()
                && !element.getModifiers().contains(Modifier.PRIVATE)
                && (element.getModifiers().contains(Modifier.PUBLIC)
                        || elements.getPackageOf(element)
                                .getQualifiedName()
                                .contentEquals(scope.home()));
    }
}
