package pertinent.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.lang.model.element.Element;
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

/**
 * Answers questions about the compiler's types, which its interface calls mirrors, and spells them
 * as source. Spelling a type adds the imports that it needs to the scope.
 */
record Mirrors(Types types, Elements elements, Scope scope) {
    /** Whether the compiler has found a real type. Void, null and erroneous types are not. */
    static boolean isKnown(TypeMirror type) {
        if (type == null) {
            return false;
        }
        return switch (type.getKind()) {
            case DECLARED, ARRAY, TYPEVAR, INTERSECTION -> true;
            default -> type.getKind().isPrimitive();
        };
    }

    /** The one bound that a wildcard is written with, or null for a bare {@code ?}. */
    static TypeMirror writtenBound(WildcardType wildcard) {
        return wildcard.getSuperBound() != null
                ? wildcard.getSuperBound()
                : wildcard.getExtendsBound();
    }

    /** The raw type of a class. */
    TypeMirror of(Class<?> type) {
        return types.erasure(elements.getTypeElement(type.getCanonicalName()).asType());
    }

    /** The type that a wildcard or a variable is known to have. Any other type stays as it is. */
    TypeMirror bound(TypeMirror type) {
        if (type instanceof WildcardType wildcard) {
            TypeMirror bound = writtenBound(wildcard);
            return bound == null ? of(Object.class) : bound(bound);
        }
        if (type.getKind() == TypeKind.INTERSECTION) {
            return types.erasure(((IntersectionType) type).getBounds().get(0));
        }
        if (type instanceof TypeVariable variable) {
            // The bound is erased, since it may name the variable again.
            return types.erasure(bound(variable.getUpperBound()));
        }
        return type;
    }

    /** The class of a type, boxed. It is {@code Object} for a class that cannot be loaded. */
    Class<?> raw(TypeMirror type) {
        TypeMirror bound = bound(type);
        if (bound instanceof ArrayType array) {
            return raw(array.getComponentType()).arrayType();
        }
        TypeElement element =
                bound.getKind().isPrimitive()
                        ? types.boxedClass((PrimitiveType) bound)
                        : (TypeElement) types.asElement(bound);
        if (element == null || element.getQualifiedName().isEmpty()) {
            return Object.class;
        }

        Class<?> found = scope.find(element.getQualifiedName().toString());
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

        for (TypeMirror supertype : types.directSupertypes(bound)) {
            List<? extends TypeMirror> found = arguments(supertype, parent);
            if (!found.isEmpty()) {
                return found;
            }
        }
        return List.of();
    }

    String spellBoxed(TypeMirror type) {
        return type.getKind().isPrimitive() ? scope.spell(raw(type)) : spell(type);
    }

    /** A type as source. A type that source cannot name gives way to a supertype. */
    String spell(TypeMirror type) {
        if (type instanceof WildcardType wildcard) {
            return spellWildcard(wildcard);
        }

        TypeMirror bound = bound(type);
        if (bound instanceof ArrayType array) {
            return spell(array.getComponentType()) + "[]";
        }
        if (bound.getKind().isPrimitive()) {
            return bound.getKind().name().toLowerCase(Locale.ROOT);
        }
        return bound.getKind() == TypeKind.DECLARED ? spellClass((DeclaredType) bound) : "Object";
    }

    private String spellWildcard(WildcardType wildcard) {
        if (wildcard.getSuperBound() != null) {
            return "? super " + spell(wildcard.getSuperBound());
        }
        if (wildcard.getExtendsBound() != null) {
            return "? extends " + spell(wildcard.getExtendsBound());
        }
        return "?";
    }

    private String spellClass(DeclaredType type) {
        if (!isNameable((TypeElement) type.asElement())) {
            // The superclass comes first. If that is just `Object`, an interface says more.
            List<? extends TypeMirror> parents = types.directSupertypes(type);
            boolean extendsObject = raw(parents.get(0)) == Object.class;
            return spell(parents.get(extendsObject ? parents.size() - 1 : 0));
        }

        List<String> arguments = new ArrayList<>();
        for (TypeMirror argument : type.getTypeArguments()) {
            arguments.add((isSpeltAsSupertype(argument) ? "? extends " : "") + spell(argument));
        }
        return name(type) + (arguments.isEmpty() ? "" : "<" + String.join(", ", arguments) + ">");
    }

    private boolean isSpeltAsSupertype(TypeMirror type) {
        return switch (type.getKind()) {
            case TYPEVAR, INTERSECTION -> true;
            case DECLARED -> !isNameable((TypeElement) types.asElement(type));
            default -> false;
        };
    }

    /** The name of a class as source, without its type arguments. */
    String name(DeclaredType type) {
        Class<?> found = scope.find(((TypeElement) type.asElement()).getQualifiedName().toString());
        // Only a class that a setup declares has not been compiled yet.
        return found == null ? type.asElement().getSimpleName().toString() : scope.spell(found);
    }

    private boolean isNameable(TypeElement element) {
        return !element.getSimpleName().isEmpty() && isVisible(element);
    }

    /** Whether a class or a member can be used from the package that calls are made from. */
    boolean isVisible(Element element) {
        if (element.getModifiers().contains(Modifier.PUBLIC)) {
            return true;
        }
        return !element.getModifiers().contains(Modifier.PRIVATE)
                && elements.getPackageOf(element).getQualifiedName().contentEquals(scope.home());
    }
}
