package pertinent.driver;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * What the class path holds. The folders of the program's sources are on it too, for their
 * resources.
 */
final class ClassPath {
    private static final String[] ENTRIES =
            System.getProperty("java.class.path").split(File.pathSeparator);
    private static final Map<String, File> SOURCES = new HashMap<>();
    private static List<String> ownNames;

    private ClassPath() {}

    /** Is it the project's own class, whose package a test may share, and not a library's? */
    static boolean isOwn(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source != null
                && source.getLocation() != null
                && source.getLocation().getPath().endsWith("/");
    }

    /** The file of this name that a class was compiled from, or null. */
    static File source(String className, String fileName) {
        String name =
                className.substring(0, className.lastIndexOf('.') + 1).replace('.', '/') + fileName;
        if (!SOURCES.containsKey(name)) {
            SOURCES.put(name, null);
            for (String entry : ENTRIES) {
                for (File file :
                        List.of(new File(entry, name), new File(entry, String.valueOf(fileName)))) {
                    SOURCES.putIfAbsent(name, file.isFile() ? file : null);
                }
            }
        }
        return SOURCES.get(name);
    }

    /**
     * The names of all classes as source spells them, the program's before those of its libraries.
     */
    static List<String> classes() {
        return classes(true);
    }

    /** The classes in folders, and not in jars, that can be loaded. None is initialised. */
    static List<Class<?>> ownClasses(Scope scope) {
        List<Class<?>> all = new ArrayList<>();
        if (ownNames == null) {
            ownNames = classes(false);
        }
        for (String name : ownNames) {
            try {
                all.add(scope.find(name));
            } catch (SetUpError | LinkageError lacking) {
                continue;
            }
        }
        return all.stream().filter(Objects::nonNull).distinct().toList();
    }

    private static List<String> classes(boolean withJars) {
        List<String> files = new ArrayList<>();
        try {
            for (String entry : ENTRIES) {
                Path root = Path.of(entry);
                if (Files.isDirectory(root)) {
                    try (Stream<Path> all = Files.walk(root)) {
                        all.map(file -> root.relativize(file).toString())
                                .sorted()
                                .forEach(files::add);
                    }
                } else if (withJars && Files.exists(root)) {
                    try (ZipFile jar = new ZipFile(entry)) {
                        jar.stream().map(ZipEntry::getName).forEach(files::add);
                    }
                }
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return files.stream()
                .filter(file -> file.endsWith(".class"))
                .map(file -> file.substring(0, file.lastIndexOf('.')).replaceAll("[/\\\\$]", "."))
                .filter(
                        name ->
                                !name.matches(
                                        "(|.*\\.)(\\d.*|Binding\\p{XDigit}+|)|\\..*|pertinent\\.driver\\..*"))
                .toList();
    }
}
