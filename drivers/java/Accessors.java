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
 * The methods and fields that give the parts of a record, or of a class that serves as one.
 * Exported tests get copies of its members, as they do of those of {@link Values}.
 */
final class Accessors {
    private Accessors() {}

    /**
     * For some fields, or else for all that the class declares. Null if one of them cannot be read.
     */
    static List<Member> accessors(Class<?> type, List<String> fields) {
        List<String> names = new ArrayList<>(fields);
        if (Map.Entry.class.isAssignableFrom(type)) {
            return List.of(accessor(Map.Entry.class, "key"), accessor(Map.Entry.class, "value"));
        }
        for (Field field : fields.isEmpty() ? type.getDeclaredFields() : new Field[0]) {
            if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
                names.add(field.getName());
            }
        }
        List<Member> found = new ArrayList<>();
        for (String name : names) {
            found.add(accessor(type, name));
        }
        return found.isEmpty() || found.contains(null) ? null : found;
    }

    private static Member accessor(Class<?> type, String field) {
        String name = Values.folded(field);
        for (String wanted : List.of(name, "get" + name, "is" + name)) {
            // The class itself may be hidden in its module, and then only what it inherits can be
            // called.
            for (Class<?> owner : lineage(type)) {
                for (Method method : owner.getDeclaredMethods()) {
                    if (method.getParameterCount() == 0
                            && isCalled(method, wanted)
                            && method.trySetAccessible()) {
                        return method;
                    }
                }
                for (Field own : owner.getDeclaredFields()) {
                    if (isCalled(own, wanted) && own.trySetAccessible()) {
                        return own;
                    }
                }
            }
        }
        return null;
    }

    private static boolean isCalled(Member member, String name) {
        return (member.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0
                && !member.isSynthetic()
                && Values.folded(member.getName()).equals(name);
    }

    /** A class and all its supertypes, the nearest first. */
    static List<Class<?>> lineage(Class<?> type) {
        List<Class<?>> all = new ArrayList<>(List.of(type));
        for (int at = 0; at < all.size(); at++) {
            if (all.get(at).getSuperclass() != null) {
                all.add(all.get(at).getSuperclass());
            }
            all.addAll(List.of(all.get(at).getInterfaces()));
        }
        return all;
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
