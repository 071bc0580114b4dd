package pertinent.driver;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A Java type at run time, with no wildcards or variables left in it.
 *
 * @param arguments the type arguments, or for an array its component
 */
record JavaType(Class<?> raw, List<JavaType> arguments) {
    static final JavaType OBJECT = new JavaType(Object.class, List.of());

    /** A declared type, with {@code Object} for supertype variable. */
    static JavaType of(Type type) {
        return OBJECT.resolve(type);
    }

    static Class<?> boxed(Class<?> type) {
        return type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
    }

    static Class<?> unboxed(Class<?> type) {
        return MethodType.methodType(type).unwrap().returnType();
    }

    /** A class with supertype of its variables at its bound. */
    static JavaType bounded(Class<?> type) {
        List<JavaType> bounds = new ArrayList<>();
        for (TypeVariable<?> variable : type.getTypeParameters()) {
            bounds.add(of(variable.getBounds()[0]));
        }
        return new JavaType(type, bounds);
    }

    /**
     * As {@link #resolve(Type)}, but never wider than the declaration's erasure, which has a
     * variable's bound.
     */
    JavaType resolve(Type type, Class<?> erased) {
        JavaType resolved = resolve(type);
        return erased.isAssignableFrom(resolved.raw) ? resolved : of(erased);
    }

    /** What an optional holds. Any other type stays as it is. */
    JavaType content() {
        if (raw == Optional.class) {
            return argument(0);
        }
        Class<?> primitive = TypedShape.PRIMITIVE_OPTIONALS.get(raw);
        return primitive == null ? this : of(primitive);
    }

    /** The type of a declaration in this class, with this type's arguments for the variables. */
    JavaType resolve(Type type) {
        if (type instanceof ParameterizedType generic) {
            List<JavaType> resolved = new ArrayList<>();
            for (Type argument : generic.getActualTypeArguments()) {
                resolved.add(resolve(argument));
            }
            return new JavaType((Class<?>) generic.getRawType(), resolved);
        }
        if (type instanceof GenericArrayType array) {
            JavaType component = resolve(array.getGenericComponentType());
            return new JavaType(component.raw().arrayType(), List.of(component));
        }
        if (type instanceof WildcardType wildcard) {
            Type[] lower = wildcard.getLowerBounds();
            return resolve(lower.length > 0 ? lower[0] : wildcard.getUpperBounds()[0]);
        }
        if (type instanceof TypeVariable<?> variable) {
            return argument(List.of(raw.getTypeParameters()).indexOf(variable));
        }

        Class<?> plain = (Class<?>) type;
        if (plain.isArray()) {
            return new JavaType(plain, List.of(resolve(plain.getComponentType())));
        }
        return new JavaType(plain, List.of());
    }

    /** The type argument at a position, or {@code Object} if there is none. */
    JavaType argument(int position) {
        return position >= 0 && position < arguments.size() ? arguments.get(position) : OBJECT;
    }

    /** This type as one of its supertypes, or null if it has none of that class. */
    JavaType as(Class<?> parent) {
        if (raw == parent) {
            return this;
        }
        if (!parent.isAssignableFrom(raw)) {
            return null;
        }

        List<Type> supertypes = new ArrayList<>(List.of(raw.getGenericInterfaces()));
        supertypes.add(
                raw.getGenericSuperclass() == null ? Object.class : raw.getGenericSuperclass());
        for (Type supertype : supertypes) {
            JavaType found = resolve(supertype).as(parent);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** The type as source. The imports that this needs are added to the scope. */
    String spelt(Scope scope) {
        if (raw.isArray()) {
            return argument(0).spelt(scope) + "[]";
        }
        List<String> spelt = new ArrayList<>();
        for (JavaType argument : arguments) {
            spelt.add(argument.spelt(scope));
        }
        return scope.spell(raw) + (spelt.isEmpty() ? "" : "<" + String.join(", ", spelt) + ">");
    }
}
