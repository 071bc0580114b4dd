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
 * Answers questions about what the class path holds.
 *
 * <p>The project's classes are in folders, and those of its libraries in jars. The folders of the
 * project's sources are on the path too, for their resources.
 */
final class ClassPath {
    private static final String[] ENTRIES =
            System.getProperty("java.class.path").split(File.pathSeparator);

    /**
     * The dotted names that no user would write: those of anonymous and local classes, of compiled
     * bindings, of hidden folders, and of the driver.
     */
    private static final String UNNAMEABLE =
            "(|.*\\.)(\\d.*|Binding\\p{XDigit}+|)|\\..*|pertinent\\.driver\\..*";

    /** The source files that have been looked for, with null for those that were not found. */
    private static final Map<String, File> SOURCES = new HashMap<>();

    /** The names of the project's classes, once they have been listed. */
    private static List<String> projectNames;

    private ClassPath() {}

    /**
     * Whether a class is the project's and not a library's, so that a test may share its package.
     */
    static boolean isOwn(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source != null
                && source.getLocation() != null
                && source.getLocation().getPath().endsWith("/");
    }

    /** The source file of this name that a class was compiled from, or null. */
    static File source(String className, String fileName) {
        String packageFolder =
                className.substring(0, className.lastIndexOf('.') + 1).replace('.', '/');
        String path = packageFolder + fileName;
        if (!SOURCES.containsKey(path)) {
            SOURCES.put(path, findSource(path, String.valueOf(fileName)));
        }
        return SOURCES.get(path);
    }

    /** A source file lies in the folder of its package, or else at the top of an entry. */
    private static File findSource(String path, String fileName) {
        for (String entry : ENTRIES) {
            for (File file : List.of(new File(entry, path), new File(entry, fileName))) {
                if (file.isFile()) {
                    return file;
                }
            }
        }
        return null;
    }

    /** The names of all classes as source spells them, the project's before the libraries'. */
    static List<String> classes() {
        return classNames(true);
    }

    /** The project's classes that can be loaded. None is initialised. */
    static List<Class<?>> ownClasses(Scope scope) {
        if (projectNames == null) {
            projectNames = classNames(false);
        }
        return projectNames.stream()
                .<Class<?>>map(name -> findIfLoadable(name, scope))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    private static Class<?> findIfLoadable(String name, Scope scope) {
        try {
            return scope.find(name);
        } catch (SetUpError | LinkageError lacking) {
            return null;
        }
    }

    private static List<String> classNames(boolean withJars) {
        List<String> files = new ArrayList<>();
        try {
            for (String entry : ENTRIES) {
                Path root = Path.of(entry);
                if (Files.isDirectory(root)) {
                    files.addAll(filesInFolder(root));
                } else if (withJars && Files.exists(root)) {
                    files.addAll(filesInJar(entry));
                }
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }

        return files.stream()
                .filter(file -> file.endsWith(".class"))
                .map(ClassPath::dottedName)
                .filter(name -> !name.matches(UNNAMEABLE))
                .toList();
    }

    private static List<String> filesInFolder(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.map(file -> folder.relativize(file).toString()).sorted().toList();
        }
    }

    private static List<String> filesInJar(String path) throws IOException {
        try (ZipFile jar = new ZipFile(path)) {
            return jar.stream().map(ZipEntry::getName).toList();
        }
    }

    /** Turns {@code a/B$C.class} into {@code a.B.C}. */
    private static String dottedName(String classFile) {
        return classFile.substring(0, classFile.lastIndexOf('.')).replaceAll("[/\\\\$]", ".");
    }
}
