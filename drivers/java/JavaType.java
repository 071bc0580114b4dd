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
 * A type with no wildcards or variables left in it. The one argument of an array is its component.
 */
record JavaType(Class<?> raw, List<JavaType> arguments) {
    static final JavaType OBJECT = new JavaType(Object.class, List.of());

    static JavaType of(Type type) {
        return OBJECT.resolve(type);
    }

    static Class<?> boxed(Class<?> type) {
        return type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
    }

    static Class<?> unboxed(Class<?> type) {
        return MethodType.methodType(type).unwrap().returnType();
    }

    /** A class with each of its variables at its bound. */
    static JavaType bounded(Class<?> type) {
        List<JavaType> bounds = new ArrayList<>();
        for (TypeVariable<?> variable : type.getTypeParameters()) {
            bounds.add(of(variable.getBounds()[0]));
        }
        return new JavaType(type, bounds);
    }

    /**
     * A declared type, but never wider than the declaration's erasure, which has a variable's
     * bound.
     */
    JavaType resolve(Type type, Class<?> erased) {
        JavaType resolved = resolve(type);
        return erased.isAssignableFrom(resolved.raw) ? resolved : of(erased);
    }

    /** What an optional holds. Any other type is its own content. */
    JavaType content() {
        Class<?> primitive = Form.PRIMITIVE_OPTIONALS.get(raw);
        return primitive != null ? of(primitive) : raw == Optional.class ? argument(0) : this;
    }

    /** A type that one of this type's own declarations has. */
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
        return new JavaType(
                plain, plain.isArray() ? List.of(resolve(plain.getComponentType())) : List.of());
    }

    JavaType argument(int position) {
        return position >= 0 && position < arguments.size() ? arguments.get(position) : OBJECT;
    }

    /** This type as one of its supertypes, or null if it has none of that class. */
    JavaType as(Class<?> parent) {
        if (raw == parent || !parent.isAssignableFrom(raw)) {
            return raw == parent ? this : null;
        }
        List<Type> parents = new ArrayList<>(List.of(raw.getGenericInterfaces()));
        parents.add(raw.getGenericSuperclass() == null ? Object.class : raw.getGenericSuperclass());
        for (Type each : parents) {
            JavaType found = resolve(each).as(parent);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** As source. */
    String spelt(Scope scope) {
        if (raw.isArray()) {
            return argument(0).spelt(scope) + "[]";
        }
        List<String> all = new ArrayList<>();
        for (JavaType argument : arguments) {
            all.add(argument.spelt(scope));
        }
        return scope.spell(raw) + (all.isEmpty() ? "" : "<" + String.join(", ", all) + ">");
    }
}
