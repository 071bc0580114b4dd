package pertinent.driver;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reports an exception: which of the binding's names it has, where it came from, and whose mistake
 * it is. It also makes any value into text that is short and the same in every run.
 */
final class Exceptions {
    /** A message or a value is cut off after about three lines of a report. */
    private static final int LONGEST_TEXT = 300;

    /** The JDK's usual refusals, which a misspelt name may have meant. */
    private static final List<String> USUAL =
            List.of(
                    "IllegalArgumentException",
                    "IllegalStateException",
                    "IndexOutOfBoundsException",
                    "NoSuchElementException",
                    "UnsupportedOperationException");

    private static final String DRIVER_PACKAGE = Exceptions.class.getPackageName();

    /** The class that is compiled from the binding, as {@link Cache#name} names it. */
    private static final String BINDING = "(.*\\.)?Binding\\p{XDigit}{6,}(\\$.*)?";

    /** What a stub could not do during the call in hand, or null. */
    volatile String lack;

    /** The class of each name that the binding has. */
    private final Map<String, Class<?>> classes = new LinkedHashMap<>();

    /** Each name comes with the full name of its class. */
    Exceptions(List<String> names, List<String> fullNames, Scope scope) {
        for (int index = 0; index < names.size(); index++) {
            classes.put(names.get(index), scope.type(fullNames.get(index)));
        }
    }

    /** The class that a name of the binding's stands for. Its package may be left out. */
    static Class<?> find(String name, Scope scope) {
        Class<?> found = scope.find(name);
        List<String> known = new ArrayList<>(USUAL);
        if (found == null) {
            for (String fullName : ClassPath.classes()) {
                if (found == null && ("." + fullName).endsWith("." + name)) {
                    found = scope.find(fullName);
                }
                known.add(withoutPackage(fullName));
            }
        }

        if (found == null || !Throwable.class.isAssignableFrom(found)) {
            // The name of a class that is no exception is not misspelt.
            List<String> hints = found == null ? known : List.of();
            throw new SetUpError("the program has no exception `" + name + "`", hints);
        }
        return found;
    }

    private static String withoutPackage(String className) {
        return className.substring(className.lastIndexOf('.') + 1);
    }

    /** A value as short text for people. */
    static String shown(Object value) {
        String bracketed;
        try {
            Object quoted = value instanceof CharSequence ? "\"" + value + "\"" : value;
            // As the item of an array, an array of any type shows its own items.
            bracketed = Arrays.deepToString(new Object[] {quoted});
        } catch (RuntimeException | StackOverflowError error) {
            return "<" + value.getClass().getName() + ">";
        }
        return clipped(bracketed.substring(1, bracketed.length() - 1));
    }

    private static String clipped(String text) {
        String start =
                text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
        return wellFormed(steady(start));
    }

    /** A text without the hash codes and the numbers of lambdas that would make two runs differ. */
    static String steady(String text) {
        if (text.indexOf('@') < 0) {
            return text;
        }
        return text.replaceAll("[\\w.$]*\\$\\$Lambda[$\\d]*/0x\\p{XDigit}+", "Lambda")
                .replaceAll("(?<=[\\w;])@[0-9a-f]{5,8}\\b", "");
    }

    /** A text with any half of a surrogate pair replaced, since that cannot cross. */
    static String wellFormed(String text) {
        return new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
    }

    /** The keys that every report of an exception has. */
    static Map<String, Object> summary(Throwable error) {
        Class<?> type = error.getClass();
        String name = type.isAnonymousClass() ? type.getName() : type.getSimpleName();
        return Json.object("type", name, "message", message(error), "place", place(error));
    }

    private static String message(Throwable error) {
        String cause = error.getCause() == null ? "" : error.getCause().toString();
        return clipped(error.getMessage() == null ? cause : error.getMessage());
    }

    /** The answer to a call of {@code run} that has thrown. */
    Object report(Throwable error, boolean isWatched) {
        List<String> matches = new ArrayList<>();
        for (Map.Entry<String, Class<?>> entry : classes.entrySet()) {
            if (entry.getValue().isInstance(error)) {
                matches.add(entry.getKey());
            }
        }
        Map<String, Object> raised = summary(error);
        raised.put("matches", matches);
        raised.put("traceback", isWatched ? traceback(error) : List.of());

        // The driver itself throws this, for an argument that it cannot pass.
        boolean isBadArgument = error instanceof SetUpError;
        if (isBadArgument) {
            raised.put("type", "IllegalArgumentException");
        }
        // A library that is missing from the class path is no fault of the program's.
        boolean isMissing =
                error instanceof NoClassDefFoundError
                        && error.getCause() instanceof ClassNotFoundException;
        raised.put("misuse", isBadArgument || isMissing);
        return Json.object("raised", raised);
    }

    /** The frames, the innermost first. For a class that failed to start, those of the cause. */
    private static StackTraceElement[] framesOf(Throwable error) {
        boolean isWrapper =
                error instanceof ExceptionInInitializerError && error.getCause() != null;
        return (isWrapper ? error.getCause() : error).getStackTrace();
    }

    /** The program's frames, without those of the driver and the binding, the outermost first. */
    private static List<Object> traceback(Throwable error) {
        List<Object> frames = new ArrayList<>();
        for (StackTraceElement frame : framesOf(error)) {
            String className = frame.getClassName();
            // What a stub throws has the stub's frames before the program's.
            if (frames.isEmpty() && className.startsWith(Stub.class.getName())) {
                continue;
            }
            if (className.startsWith(DRIVER_PACKAGE) || className.matches(BINDING)) {
                break;
            }
            if (frame.getFileName() != null && frame.getLineNumber() > 0) {
                frames.add(0, describe(frame));
            }
        }
        return frames;
    }

    private static Object describe(StackTraceElement frame) {
        File source = ClassPath.source(frame.getClassName(), frame.getFileName());
        String file = source == null ? frame.getFileName() : source.getPath();
        String function = withoutPackage(frame.getClassName()) + "." + frame.getMethodName();
        return Json.object("file", file, "line", frame.getLineNumber(), "function", function);
    }

    /** The innermost line in the project's own sources, or null. */
    private static Object place(Throwable error) {
        for (StackTraceElement frame : framesOf(error)) {
            // The JDK's classes are in modules.
            if (frame.getModuleName() != null || frame.getClassName().startsWith(DRIVER_PACKAGE)) {
                continue;
            }
            File source = ClassPath.source(frame.getClassName(), frame.getFileName());
            if (source != null && frame.getLineNumber() > 0) {
                return Json.object("file", source.getPath(), "line", frame.getLineNumber());
            }
        }
        return null;
    }

    /** An exception for a stub to throw. A null name stands for the plainest one. */
    Throwable make(String name, String message) {
        Class<?> type = name == null ? RuntimeException.class : classes.get(name);
        try {
            return Values.exceptionOf(type, message);
        } catch (ReflectiveOperationException error) {
            throw new SetUpError("it cannot make a `" + name + "`");
        }
    }

    /**
     * The outcome of a call that has ended, unless a stub could not do what the call asked of it.
     */
    Object unlessLacking(Object outcome) {
        String message = lack;
        lack = null;
        if (message == null) {
            return outcome;
        }

        Map<String, Object> raised =
                Json.object("type", "UnsupportedOperationException", "message", message);
        raised.put("matches", List.of());
        raised.put("stub", true);
        return Json.object("raised", raised);
    }
}
