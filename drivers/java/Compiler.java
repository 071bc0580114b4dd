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
import javax.tools.DiagnosticListener;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Runs the JDK's compiler on sources in memory, and keeps the classes in memory too. */
final class Compiler {
    /**
     * Drafts of a binding have errors until their types are known, so the compiler must go on
     * through many errors to the end of its analysis. Inline concatenation spares each new process
     * the cost of linking the usual kind.
     */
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

    /**
     * A source that has been parsed. Its errors grow as the task goes on to analyse and generate.
     */
    record Job(JavacTask task, CompilationUnitTree unit, List<Diagnostic<?>> errors) {}

    Compiler() throws IOException {
        if (javac == null) {
            throw new SetUpError("this Java has no compiler; a JDK is needed");
        }
        StandardJavaFileManager standard = javac.getStandardFileManager(null, null, null);
        // The program is compiled already, though its sources are on the class path.
        standard.setLocation(StandardLocation.SOURCE_PATH, List.of());
        files = new MemoryOutput(standard);
    }

    /** Reads from the class path as usual, but writes each class to {@link #classes}. */
    private final class MemoryOutput extends ForwardingJavaFileManager<JavaFileManager> {
        MemoryOutput(JavaFileManager standard) {
            super(standard);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:///Binding.class"), kind) {
                @Override
                public OutputStream openOutputStream() {
                    ByteArrayOutputStream content = new ByteArrayOutputStream();
                    classes.put(name, content);
                    return content;
                }
            };
        }
    }

    /** A source in memory. It may declare a public class of any name. */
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

    /**
     * Compiles sources, whose classes replace all earlier ones. Returns the first error, or null.
     */
    String compile(List<JavaFileObject> sources) {
        List<Diagnostic<?>> errors = new ArrayList<>();
        classes.clear();
        if (task(sources, errors).call()) {
            return null;
        }

        Diagnostic<?> error = errors.get(0);
        if (error.getSource() instanceof FileObject file) {
            return file.getName() + ":" + error.getLineNumber() + ": " + message(error);
        }
        return message(error);
    }

    private JavacTask task(List<JavaFileObject> sources, List<Diagnostic<?>> errors) {
        DiagnosticListener<JavaFileObject> listener =
                diagnostic -> {
                    if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                        errors.add(diagnostic);
                    }
                };
        return (JavacTask)
                javac.getTask(Writer.nullWriter(), files, listener, OPTIONS, null, sources);
    }

    /** The classes that have been generated, by their binary names. */
    Map<String, ByteArrayOutputStream> classes() {
        return classes;
    }

    /** The text of an error on one line, with no mention of the generated class. */
    static String message(Diagnostic<?> error) {
        return error.getMessage(Locale.ROOT)
                .replaceAll("\\n\\s*location: class \\S*Binding\\p{XDigit}+", "")
                .replaceAll("\\s*\\n\\s*", "; ")
                .replaceAll(" +", " ")
                .replace(";;", ";")
                .replace("java.lang.", "");
    }
}
