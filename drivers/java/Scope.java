package pertinent.driver;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds what the names in a binding stand for, and keeps the imports that source needs to use them.
 *
 * <p>A simple name is looked up among the imports, the implementations and what is nested in them,
 * their packages, and last the commonest packages of the JDK.
 */
final class Scope {
    private static final List<String> COMMON =
            List.of(
                    "java.lang",
                    "java.util",
                    "java.util.function",
                    "java.util.stream",
                    "java.util.concurrent",
                    "java.util.concurrent.atomic",
                    "java.math",
                    "java.time",
                    "java.io",
                    "java.nio.file",
                    "java.sql");

    private final List<String> entries = new ArrayList<>();
    private final List<Class<?>> implementations = new ArrayList<>();

    /** The packages and classes whose classes are all in scope. */
    private final List<String> opened = new ArrayList<>();

    /** The full name that each simple name has been given to. */
    private final Map<String, String> simple = new HashMap<>();

    private final Set<String> imports = new TreeSet<>();

    /** A class, or the object in one of its static fields. */
    record Subject(Class<?> owner, Field field) {
        Class<?> type() {
            return field == null ? owner : field.getType();
        }
    }

    /** What has been imported, as it was given. */
    String entries() {
        return String.join(";", entries);
    }

    /** What follows {@code import} in each line that source needs. */
    Set<String> imports() {
        return imports;
    }

    /** The class that each simple name stands for. */
    Map<String, String> names() {
        return simple;
    }

    /** Takes a class, a package, or {@code static} and a member. */
    void add(String entry) {
        entries.add(entry);
        String name = entry.replace("static ", "").strip();
        String parent = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        Class<?> type = find(name);
        if (type != null) {
            simple.put(type.getSimpleName(), type.getCanonicalName());
        } else if (entry.startsWith("static ")) {
            imports.add(
                    "static " + type(parent).getCanonicalName() + name.substring(parent.length()));
        } else {
            String holder = name.endsWith(".*") ? parent : name;
            if (find(holder) == null
                    && ModuleLayer.boot().modules().stream()
                            .noneMatch(module -> module.getPackages().contains(holder))
                    && ClassPath.classes().stream()
                            .noneMatch(other -> other.startsWith(holder + "."))) {
                throw missing(holder);
            }
            opened.add(holder);
        }
    }

    void addImplementations(List<Json> definitions) {
        for (Json definition : definitions) {
            if (!definition.text("implementation").isEmpty()) {
                subject(definition.text("implementation"));
            }
        }
    }

    /**
     * The package that calls are made from: that of the project's own classes, so that they need
     * not be public.
     */
    String home() {
        String home = null;
        for (Class<?> type : implementations) {
            if (ClassPath.isOwn(type) && (home == null || type.getPackageName().isEmpty())) {
                home = type.getPackageName();
            }
        }
        return home == null ? "" : home;
    }

    Subject subject(String name) {
        int cut = name.lastIndexOf('.');
        Class<?> owner = find(name) == null && cut > 0 ? find(name.substring(0, cut)) : null;
        Subject subject = null;
        for (Field field : owner == null ? new Field[0] : owner.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())
                    && field.getName().equals(name.substring(cut + 1))) {
                subject = new Subject(owner, field);
            }
        }
        subject = subject == null ? new Subject(type(name), null) : subject;
        if (!implementations.contains(subject.owner())) {
            implementations.add(subject.owner());
        }
        return subject;
    }

    Class<?> type(String name) {
        for (Class<?> primitive :
                List.of(
                        long.class,
                        int.class,
                        short.class,
                        byte.class,
                        double.class,
                        float.class)) {
            if (primitive.getName().equals(name)) {
                return primitive;
            }
        }
        Class<?> found = find(name);
        if (found == null) {
            throw missing(name);
        }
        return found;
    }

    private static SetUpError missing(String name) {
        String last = name.substring(name.lastIndexOf('.') + 1);
        List<String> known = new ArrayList<>();
        for (String other : ClassPath.classes()) {
            if (other.endsWith("." + last) || other.equals(last)) {
                return new SetUpError(
                        "there is no class `" + name + "`, but there is `" + other + "`");
            }
            known.add(other.substring(other.lastIndexOf('.') + 1));
        }
        return new SetUpError("there is no class `" + name + "`", known);
    }

    /** The class of a simple or dotted name, or null. */
    Class<?> find(String name) {
        String first = name.split("\\.", 2)[0];
        Class<?> found = first.equals(name) ? null : load(name);
        if (found != null) {
            return found;
        }
        if (simple.containsKey(first)) {
            return load(simple.get(first) + name.substring(first.length()));
        }
        List<String> candidates = new ArrayList<>();
        for (Class<?> type : implementations) {
            if (type.getSimpleName().equals(first)) {
                candidates.add(0, type.getName() + name.substring(first.length()));
            }
            for (Class<?> parent : Accessors.lineage(type)) {
                candidates.addAll(
                        parent.getClassLoader() == null
                                ? List.of()
                                : List.of(parent.getName() + "$" + name));
            }
            candidates.add(type.getPackageName() + "." + name);
        }
        candidates.add(name);
        for (List<String> holders : List.of(opened, COMMON)) {
            for (String holder : holders) {
                candidates.add(holder + "." + name);
            }
        }
        for (String candidate : candidates) {
            found = load(candidate);
            // The packages of the JDK and of libraries have hidden classes with everyday names.
            if (found != null
                    && !Modifier.isPrivate(found.getModifiers())
                    && (Modifier.isPublic(found.getModifiers()) || ClassPath.isOwn(found))) {
                return found;
            }
        }
        return null;
    }

    private static Class<?> load(String name) {
        try {
            return Class.forName(name, false, Overlay.loader());
        } catch (ClassNotFoundException error) {
            int cut = name.lastIndexOf('.');
            return cut <= 0 ? null : load(name.substring(0, cut) + "$" + name.substring(cut + 1));
        } catch (NoClassDefFoundError error) {
            if (error.getCause() instanceof ClassNotFoundException) {
                throw new SetUpError(
                        "`"
                                + name
                                + "` needs `"
                                + error.getCause().getMessage()
                                + "`, which is not on the path");
            }
            return null;
        }
    }

    /** Imports the class that a word of some source names, if it names one. */
    void mention(String word) {
        Class<?> found = find(word);
        if (found != null) {
            simple.putIfAbsent(word, found.getCanonicalName());
            spell(found.getCanonicalName(), word);
        }
    }

    /** How source names a class, once the imports are made. */
    String spell(Class<?> type) {
        if (type.isPrimitive() || type.getCanonicalName() == null) {
            return type.isPrimitive() ? type.getName() : "Object";
        }
        Class<?> outer = type.getEnclosingClass();
        return outer == null || type.getCanonicalName().equals(simple.get(type.getSimpleName()))
                ? spell(type.getCanonicalName(), type.getSimpleName())
                : spell(outer) + "." + type.getSimpleName();
    }

    private String spell(String full, String name) {
        Class<?> other = simple.containsKey(name) ? null : find(name);
        if (!simple.computeIfAbsent(name, key -> other == null ? full : other.getCanonicalName())
                .equals(full)) {
            return full;
        }
        if (!full.equals(name)) {
            imports.add(full);
        }
        return name;
    }
}
