package pertinent.driver;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Finds the accessors of a record, or of a class that serves as one: the methods or fields that
 * give its parts.
 *
 * <p>Exported tests get a copy of each member of this class that they use, as with {@link Values}.
 */
final class Accessors {
    private Accessors() {}

    /**
     * The accessors for some fields, or for all that the class declares if none is named. Null if
     * there are no fields, or if one of them cannot be read.
     */
    static List<Member> accessors(Class<?> type, List<String> fields) {
        if (Map.Entry.class.isAssignableFrom(type)) {
            return List.of(accessor(Map.Entry.class, "key"), accessor(Map.Entry.class, "value"));
        }

        List<Member> found = new ArrayList<>();
        for (String name : fields.isEmpty() ? instanceFieldNames(type) : fields) {
            found.add(accessor(type, name));
        }
        return found.isEmpty() || found.contains(null) ? null : found;
    }

    private static List<String> instanceFieldNames(Class<?> type) {
        List<String> names = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
                names.add(field.getName());
            }
        }
        return names;
    }

    /**
     * For a field {@code size}, the member {@code size}, {@code getSize} or {@code isSize}, or
     * null.
     */
    private static Member accessor(Class<?> type, String field) {
        String name = Values.folded(field);
        for (String wanted : List.of(name, "get" + name, "is" + name)) {
            // The class itself may be hidden in its module, and then only what it inherits can be
            // called.
            for (Class<?> declaring : lineage(type)) {
                Member member = declaredAccessor(declaring, wanted);
                if (member != null) {
                    return member;
                }
            }
        }
        return null;
    }

    private static Member declaredAccessor(Class<?> type, String name) {
        for (Method method : type.getDeclaredMethods()) {
            if (method.getParameterCount() == 0
                    && isCalled(method, name)
                    && method.trySetAccessible()) {
                return method;
            }
        }
        for (Field field : type.getDeclaredFields()) {
            if (isCalled(field, name) && field.trySetAccessible()) {
                return field;
            }
        }
        return null;
    }

    /** Whether a member has a name, ignoring case, and is neither private nor static. */
    private static boolean isCalled(Member member, String name) {
        return (member.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0
                && !member.isSynthetic()
                && Values.folded(member.getName()).equals(name);
    }

    /** A class and all its supertypes, the nearest first. */
    static List<Class<?>> lineage(Class<?> type) {
        // The list grows as it is read.
        List<Class<?>> types = new ArrayList<>(List.of(type));
        for (int index = 0; index < types.size(); index++) {
            Class<?> current = types.get(index);
            if (current.getSuperclass() != null) {
                types.add(current.getSuperclass());
            }
            types.addAll(List.of(current.getInterfaces()));
        }
        return types;
    }

    static Type typeOf(Member accessor) {
        return accessor instanceof Method method
                ? method.getGenericReturnType()
                : ((Field) accessor).getGenericType();
    }

    static Object readMember(Member accessor, Object value) throws ReflectiveOperationException {
        return accessor instanceof Method method
                ? method.invoke(value)
                : ((Field) accessor).get(value);
    }
}
