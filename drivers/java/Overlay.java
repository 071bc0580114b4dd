package pertinent.driver;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.List;
import java.util.Map;
import javax.tools.JavaFileObject;

/**
 * Loads the program's classes anew, some of them from other source, such as a mutant.
 *
 * <p>The files on the disk stay as they are. Libraries are left to the parent, and so are loaded
 * only once.
 */
final class Overlay extends SecureClassLoader {
    private static ClassLoader current = Overlay.class.getClassLoader();
    private static Compiler compiler;

    /** The last sources that compiled, joined. A program may be loaded again for each test. */
    private static String compiledSources;

    /** Has the program's usual classes. */
    private final Path folder;

    /** The classes that replace the usual ones, by their binary names. */
    private final Map<String, ByteArrayOutputStream> classes;

    private Overlay(Path folder, Map<String, ByteArrayOutputStream> classes) {
        super(Overlay.class.getClassLoader());
        this.folder = folder;
        this.classes = classes;
    }

    /** The loader that the program's classes now come from. */
    static ClassLoader loader() {
        return current;
    }

    /** Makes the program's classes come from a loader from now on. */
    static void use(ClassLoader loader) {
        current = loader;
        Thread.currentThread().setContextClassLoader(loader);
    }

    /**
     * Compiles the files of a {@code load} request, and starts a new loader for the program. The
     * program's other classes are in {@code folder}. Returns the first error, or null.
     */
    static String install(List<Json> files, Path folder) throws IOException {
        if (compiler == null) {
            compiler = new Compiler();
        }

        String sources =
                String.join("\0", files.stream().map(file -> file.text("source")).toList());
        if (!sources.equals(compiledSources)) {
            // Even a failed attempt discards the compiler's classes.
            compiledSources = null;
            String error = compiler.compile(files.stream().map(Overlay::sourceFile).toList());
            if (error != null) {
                return error;
            }
            compiledSources = sources;
        }

        use(new Overlay(folder, Map.copyOf(compiler.classes())));
        current.setDefaultAssertionStatus(true);
        return null;
    }

    private static JavaFileObject sourceFile(Json file) {
        return Compiler.file(file.text("file"), file.text("source"));
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }

        ByteArrayOutputStream replacement = classes.get(name);
        Path file = folder.resolve(name.replace('.', '/') + ".class");
        if (replacement == null && !file.toFile().isFile()) {
            return super.loadClass(name, resolve);
        }

        try {
            byte[] bytes =
                    replacement != null ? replacement.toByteArray() : Files.readAllBytes(file);
            // With a folder as its source, the class is recognised as the project's.
            CodeSource source = new CodeSource(folder.toUri().toURL(), (CodeSigner[]) null);
            return defineClass(name, bytes, 0, bytes.length, source);
        } catch (IOException error) {
            throw new ClassNotFoundException(name, error);
        }
    }
}
