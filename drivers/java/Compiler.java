package pertinent.driver;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** The JDK's compiler, on sources and classes in memory. */
final class Compiler {
    private static final List<String> OPTIONS =
            List.of(
                    "-proc:none",
                    "-parameters",
                    "-nowarn",
                    "-XDstringConcat=inline",
                    "-XDshould-stop.ifError=FLOW",
                    "-Xmaxerrs",
                    "10000");

    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final JavaFileManager files;
    private final Map<String, ByteArrayOutputStream> classes = new LinkedHashMap<>();

    /** One source that has been parsed. Its errors grow as the task goes on. */
    record Job(JavacTask task, CompilationUnitTree unit, List<Diagnostic<?>> errors) {}

    Compiler() throws IOException {
        if (javac == null) {
            throw new SetUpError("this Java has no compiler; a JDK is needed");
        }
        StandardJavaFileManager standard = javac.getStandardFileManager(null, null, null);
        // The program is compiled already, though its sources are on the class path.
        standard.setLocation(StandardLocation.SOURCE_PATH, List.of());
        files =
                new ForwardingJavaFileManager<>(standard) {
                    @Override
                    public JavaFileObject getJavaFileForOutput(
                            Location place, String name, JavaFileObject.Kind kind, FileObject of) {
                        return new SimpleJavaFileObject(
                                URI.create("memory:///Binding.class"), kind) {
                            @Override
                            public OutputStream openOutputStream() {
                                return classes.compute(
                                        name, (key, old) -> new ByteArrayOutputStream());
                            }
                        };
                    }
                };
    }

    static JavaFileObject file(String name, String source) {
        return new SimpleJavaFileObject(
                URI.create("memory:///Binding.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return source;
            }

            @Override
            public String getName() {
                return name;
            }

            @Override
            public boolean isNameCompatible(String name, Kind kind) {
                return true;
            }
        };
    }

    Job parse(String source) throws IOException {
        List<Diagnostic<?>> errors = new ArrayList<>();
        JavacTask task = task(List.of(file("Binding.java", source)), errors);
        return new Job(task, task.parse().iterator().next(), errors);
    }

    /** Makes these sources' classes the only ones that it has. Gives the first error, or null. */
    String compile(List<JavaFileObject> sources) {
        List<Diagnostic<?>> errors = new ArrayList<>();
        classes.clear();
        if (task(sources, errors).call()) {
            return null;
        }
        Diagnostic<?> error = errors.get(0);
        String place =
                error.getSource() instanceof FileObject file
                        ? file.getName() + ":" + error.getLineNumber() + ": "
                        : "";
        return place + message(error);
    }

    private JavacTask task(List<JavaFileObject> sources, List<Diagnostic<?>> errors) {
        return (JavacTask)
                javac.getTask(
                        Writer.nullWriter(),
                        files,
                        diagnostic -> {
                            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                                errors.add(diagnostic);
                            }
                        },
                        OPTIONS,
                        null,
                        sources);
    }

    /** The classes that jobs have generated, by their binary names. */
    Map<String, ByteArrayOutputStream> classes() {
        return classes;
    }

    /** On one line, and with no mention of the generated class. */
    static String message(Diagnostic<?> error) {
        return error.getMessage(Locale.ROOT)
                .replaceAll("\\n\\s*location: class \\S*Binding\\p{XDigit}+", "")
                .replaceAll("\\s*\\n\\s*", "; ")
                .replaceAll(" +", " ")
                .replace(";;", ";")
                .replace("java.lang.", "");
    }
}
