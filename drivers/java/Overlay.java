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

/**
 * Loads the program's classes anew, some of them from other source. Libraries are loaded only once.
 */
final class Overlay extends SecureClassLoader {
    private static ClassLoader current = Overlay.class.getClassLoader();
    private static Compiler compiler;

    /** The last sources that compiled, since a program may be loaded again for each test. */
    private static String last;

    private final Path folder;
    private final Map<String, ByteArrayOutputStream> classes;

    private Overlay(Path folder, Map<String, ByteArrayOutputStream> classes) {
        super(Overlay.class.getClassLoader());
        this.folder = folder;
        this.classes = classes;
    }

    /** What the program's classes come from. */
    static ClassLoader loader() {
        return current;
    }

    static void use(ClassLoader loader) {
        current = loader;
        Thread.currentThread().setContextClassLoader(loader);
    }

    /**
     * Gives the first error if the sources do not compile, or else null. The other classes are in
     * the folder.
     */
    static String install(List<Json> files, Path folder) throws IOException {
        if (compiler == null) {
            compiler = new Compiler();
        }
        List<String> sources = files.stream().map(file -> file.text("source")).toList();
        if (!String.join("\0", sources).equals(last)) {
            last = null;
            String error =
                    compiler.compile(
                            files.stream()
                                    .map(
                                            file ->
                                                    Compiler.file(
                                                            file.text("file"), file.text("source")))
                                    .toList());
            if (error != null) {
                return error;
            }
            last = String.join("\0", sources);
        }
        use(new Overlay(folder, Map.copyOf(compiler.classes())));
        current.setDefaultAssertionStatus(true);
        return null;
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        Path file = folder.resolve(name.replace('.', '/') + ".class");
        if (!classes.containsKey(name) && !file.toFile().isFile()) {
            return super.loadClass(name, resolve);
        }
        try {
            byte[] bytes =
                    classes.containsKey(name)
                            ? classes.get(name).toByteArray()
                            : Files.readAllBytes(file);
            return defineClass(
                    name,
                    bytes,
                    0,
                    bytes.length,
                    new CodeSource(folder.toUri().toURL(), (CodeSigner[]) null));
        } catch (IOException error) {
            throw new ClassNotFoundException(name, error);
        }
    }
}
