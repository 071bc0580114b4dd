package pertinent.driver;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;

/**
 * Loads the project's classes anew, so that a sequence of {@code explore} starts with the same
 * static fields as its regression test will.
 */
final class Reloader extends ClassLoader {
    /**
     * How far into the fields of a constant to look for one that can change. The limit ends the
     * search in a recursive type, which is then taken to change.
     */
    private static final int DEEPEST = 4;

    private final Queue<Class<?>> defined = new ConcurrentLinkedQueue<>();

    Reloader() {
        super(Reloader.class.getClassLoader());
        setDefaultAssertionStatus(true);
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }

        Class<?> original = getParent().loadClass(name);
        if (!ClassPath.isOwn(original)
                || original.getPackageName().equals(Reloader.class.getPackageName())) {
            return original;
        }

        try (InputStream content =
                getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] bytes = content.readAllBytes();
            Class<?> copy =
                    defineClass(name, bytes, 0, bytes.length, original.getProtectionDomain());
            defined.add(copy);
            return copy;
        } catch (IOException error) {
            throw new ClassNotFoundException(name, error);
        }
    }

    /**
     * Whether a call could have left anything in a static field. This goes by the fields' types,
     * since reading a field could run its class's initialiser.
     */
    boolean mayHoldState() {
        try {
            for (Class<?> type : defined) {
                for (Field field : type.getDeclaredFields()) {
                    if (Modifier.isStatic(field.getModifiers())
                            && !field.isSynthetic()
                            && mayChange(field, 0)) {
                        return true;
                    }
                }
            }
            return false;
        } catch (LinkageError missing) {
            return true;
        }
    }

    /** Whether a field, or anything that it leads to, could change. */
    private static boolean mayChange(Field field, int depth) {
        Class<?> type = field.getType();
        if (!Modifier.isFinal(field.getModifiers()) || depth > DEEPEST) {
            return true;
        }
        if (JavaType.unboxed(type).isPrimitive()
                || Library.isValue(type)
                || List.of(String.class, Pattern.class).contains(type)
                || "Logger".equals(type.getSimpleName())) {
            return false;
        }
        if (Library.has(type) || type.isArray() || type.isInterface()) {
            return !type.isEnum();
        }
        return hasChangingField(type, depth);
    }

    /** Whether the objects of a program's class have a field that could change. */
    private static boolean hasChangingField(Class<?> type, int depth) {
        for (Class<?> declaring = type;
                declaring != Object.class;
                declaring = declaring.getSuperclass()) {
            if (Library.has(declaring)) {
                return declaring != Enum.class && declaring != Record.class;
            }
            for (Field field : declaring.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && mayChange(field, depth + 1)) {
                    return true;
                }
            }
        }
        return false;
    }
}
