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
    private static final List<String> COMMON_PACKAGES =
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

    private static final List<Class<?>> PRIMITIVE_NUMBERS =
            List.of(long.class, int.class, short.class, byte.class, double.class, float.class);

    /** What the binding has asked to import. */
    private final List<String> entries = new ArrayList<>();

    /** The classes that the binding names as implementations. */
    private final List<Class<?>> implementations = new ArrayList<>();

    /** The packages and classes whose classes are all in scope. */
    private final List<String> opened = new ArrayList<>();

    /** The full name that each simple name stands for. The first class to claim a name keeps it. */
    private final Map<String, String> fullNames = new HashMap<>();

    private final Set<String> imports = new TreeSet<>();

    /**
     * What an implementation names: a class, or the object in one of its static fields.
     *
     * @param field null for the class itself
     */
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
        return fullNames;
    }

    /** Imports a class, a package, or a member that has {@code static} before it. */
    void add(String entry) {
        entries.add(entry);
        String name = entry.replace("static ", "").strip();
        String parent = name.substring(0, Math.max(0, name.lastIndexOf('.')));

        Class<?> type = find(name);
        if (type != null) {
            fullNames.put(type.getSimpleName(), type.getCanonicalName());
        } else if (entry.startsWith("static ")) {
            String dotAndMember = name.substring(parent.length());
            imports.add("static " + type(parent).getCanonicalName() + dotAndMember);
        } else {
            String holder = name.endsWith(".*") ? parent : name;
            if (find(holder) == null && !isPackage(holder)) {
                throw missing(holder);
            }
            opened.add(holder);
        }
    }

    private static boolean isPackage(String name) {
        return ModuleLayer.boot().modules().stream()
                        .anyMatch(module -> module.getPackages().contains(name))
                || ClassPath.classes().stream().anyMatch(type -> type.startsWith(name + "."));
    }

    /** Brings the implementations of some definitions into scope. */
    void addImplementations(List<Json> definitions) {
        for (Json definition : definitions) {
            if (!definition.text("implementation").isEmpty()) {
                subject(definition.text("implementation"));
            }
        }
    }

    /**
     * The package that calls are made from. It is that of the project's classes, so that they need
     * not be public. The unnamed package wins, since no other can import from it.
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

    /** Finds an implementation, and brings it into scope. */
    Subject subject(String name) {
        Field field = find(name) == null ? staticField(name) : null;
        Class<?> owner = field == null ? type(name) : field.getDeclaringClass();
        if (!implementations.contains(owner)) {
            implementations.add(owner);
        }
        return new Subject(owner, field);
    }

    /** The static field that a name such as {@code Registry.INSTANCE} stands for, or null. */
    private Field staticField(String name) {
        int lastDot = name.lastIndexOf('.');
        Class<?> owner = lastDot > 0 ? find(name.substring(0, lastDot)) : null;
        if (owner == null) {
            return null;
        }

        for (Field field : owner.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) && field.getName().equals(lastPart(name))) {
                return field;
            }
        }
        return null;
    }

    private static String lastPart(String dotted) {
        return dotted.substring(dotted.lastIndexOf('.') + 1);
    }

    /**
     * The class or the primitive type of numbers that has a name. It is an error if there is none.
     */
    Class<?> type(String name) {
        for (Class<?> primitive : PRIMITIVE_NUMBERS) {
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

    /** The error for a class that was not found, with a hint at what may be meant. */
    private static SetUpError missing(String name) {
        String message = "there is no class `" + name + "`";
        List<String> known = new ArrayList<>();
        for (String existing : ClassPath.classes()) {
            if (lastPart(existing).equals(lastPart(name))) {
                return new SetUpError(message + ", but there is `" + existing + "`");
            }
            known.add(lastPart(existing));
        }
        return new SetUpError(message, known);
    }

    /** The class of a simple or dotted name, or null. */
    Class<?> find(String name) {
        String first = name.split("\\.", 2)[0];
        Class<?> byFullName = first.equals(name) ? null : load(name);
        if (byFullName != null) {
            return byFullName;
        }
        if (fullNames.containsKey(first)) {
            return load(fullNames.get(first) + name.substring(first.length()));
        }

        for (String candidate : candidates(name, first)) {
            Class<?> found = load(candidate);
            if (found != null && isUsable(found)) {
                return found;
            }
        }
        return null;
    }

    /**
     * The full names that a name could stand for, the likeliest first. It starts with {@code
     * first}.
     */
    private List<String> candidates(String name, String first) {
        List<String> candidates = new ArrayList<>();
        for (Class<?> implementation : implementations) {
            if (implementation.getSimpleName().equals(first)) {
                candidates.add(0, implementation.getName() + name.substring(first.length()));
            }
            for (Class<?> parent : Accessors.lineage(implementation)) {
                boolean isOfJdk = parent.getClassLoader() == null;
                if (!isOfJdk) {
                    candidates.add(parent.getName() + "$" + name);
                }
            }
            candidates.add(implementation.getPackageName() + "." + name);
        }

        candidates.add(name);
        for (String holder : opened) {
            candidates.add(holder + "." + name);
        }
        for (String holder : COMMON_PACKAGES) {
            candidates.add(holder + "." + name);
        }
        return candidates;
    }

    /** The packages of the JDK and of libraries have hidden classes with everyday names. */
    private static boolean isUsable(Class<?> type) {
        if (Modifier.isPrivate(type.getModifiers())) {
            return false;
        }
        return Modifier.isPublic(type.getModifiers()) || ClassPath.isOwn(type);
    }

    /** Loads the class of a full name without initialising it, or returns null. */
    private static Class<?> load(String name) {
        try {
            return Class.forName(name, false, Overlay.loader());
        } catch (ClassNotFoundException error) {
            // The last dot may stand before a nested class.
            int lastDot = name.lastIndexOf('.');
            return lastDot <= 0 ? null : load(name.substring(0, lastDot) + "$" + lastPart(name));
        } catch (NoClassDefFoundError error) {
            if (error.getCause() instanceof ClassNotFoundException cause) {
                String needs = "`" + name + "` needs `" + cause.getMessage() + "`";
                throw new SetUpError(needs + ", which is not on the path");
            }
            return null;
        }
    }

    /** Imports the class that a word of some source names, if it names one. */
    void mention(String word) {
        Class<?> found = find(word);
        if (found != null) {
            fullNames.putIfAbsent(word, found.getCanonicalName());
            importAs(found.getCanonicalName(), word);
        }
    }

    /** How source names a class. This adds the import that the name needs. */
    String spell(Class<?> type) {
        if (type.isPrimitive()) {
            return type.getName();
        }
        String fullName = type.getCanonicalName();
        if (fullName == null) {
            return "Object";
        }

        // A nested class is named through the class around it, unless the binding has imported it.
        Class<?> outer = type.getEnclosingClass();
        if (outer == null || fullName.equals(fullNames.get(type.getSimpleName()))) {
            return importAs(fullName, type.getSimpleName());
        }
        return spell(outer) + "." + type.getSimpleName();
    }

    /**
     * Imports a class and returns its simple name, or returns its full name if the simple one is
     * taken.
     */
    private String importAs(String fullName, String simpleName) {
        if (!fullNames.containsKey(simpleName)) {
            // The binding's source would find this class under that name, so it has the first
            // claim.
            Class<?> rival = find(simpleName);
            fullNames.put(simpleName, rival == null ? fullName : rival.getCanonicalName());
        }
        if (!fullNames.get(simpleName).equals(fullName)) {
            return fullName;
        }

        if (!fullName.equals(simpleName)) {
            imports.add(fullName);
        }
        return simpleName;
    }
}
