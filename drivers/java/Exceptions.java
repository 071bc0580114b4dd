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
 * it is.
 */
final class Exceptions {
    private static final int LONGEST_TEXT = 300;

    /** The class that is compiled from the binding, as {@link Cache#name} names it. */
    private static final String BINDING = "(.*\\.)?Binding\\p{XDigit}{6,}(\\$.*)?";

    /** What a stub could not do during the call in hand, or null. */
    volatile String lack;

    private final Map<String, Class<?>> classes = new LinkedHashMap<>();

    /** Each name comes with the full name of its class. */
    Exceptions(List<String> names, List<String> fullNames, Scope scope) {
        for (int at = 0; at < names.size(); at++) {
            classes.put(names.get(at), scope.type(fullNames.get(at)));
        }
    }

    /** The class that a name of the binding's stands for. Its package may be left out. */
    static Class<?> find(String name, Scope scope) {
        Class<?> found = scope.find(name);
        List<String> known =
                new ArrayList<>(
                        List.of(
                                "IllegalArgumentException",
                                "IllegalStateException",
                                "IndexOutOfBoundsException",
                                "NoSuchElementException",
                                "UnsupportedOperationException"));
        for (String other : found == null ? ClassPath.classes() : List.<String>of()) {
            if (found == null && ("." + other).endsWith("." + name)) {
                found = scope.find(other);
            }
            known.add(other.substring(other.lastIndexOf('.') + 1));
        }
        if (found == null || !Throwable.class.isAssignableFrom(found)) {
            throw new SetUpError(
                    "the program has no exception `" + name + "`",
                    found == null ? known : List.of());
        }
        return found;
    }

    static String shown(Object value) {
        String text;
        try {
            text =
                    Arrays.deepToString(
                            new Object[] {
                                value instanceof CharSequence ? "\"" + value + "\"" : value
                            });
        } catch (RuntimeException | StackOverflowError error) {
            return "<" + value.getClass().getName() + ">";
        }
        return clipped(text.substring(1, text.length() - 1));
    }

    private static String clipped(String text) {
        String start =
                text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
        return wellFormed(steady(start));
    }

    /** Without the hash codes and the numbers of lambdas that would make two runs differ. */
    static String steady(String text) {
        return text.indexOf('@') < 0
                ? text
                : text.replaceAll("[\\w.$]*\\$\\$Lambda[$\\d]*/0x\\p{XDigit}+", "Lambda")
                        .replaceAll("(?<=[\\w;])@[0-9a-f]{5,8}\\b", "");
    }

    /** Half a surrogate pair is no text. */
    static String wellFormed(String text) {
        return new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
    }

    /** What exploring is told, which has no binding to name exceptions. */
    static Map<String, Object> classified(Throwable error) {
        List<String> bases = new ArrayList<>();
        for (Class<?> base = error.getClass().getSuperclass();
                base != Object.class;
                base = base.getSuperclass()) {
            bases.add(base.getSimpleName());
        }
        bases.removeAll(List.of("Throwable", "Exception", "RuntimeException", "Error"));
        return Json.object(
                "type",
                name(error),
                "message",
                message(error),
                "place",
                place(error),
                "bases",
                bases,
                "kind",
                kind(error));
    }

    private static String kind(Throwable error) {
        if (error instanceof NullPointerException) {
            // Only the runtime words it so. One that a check throws has the program's message, or
            // none.
            boolean isDereference =
                    String.valueOf(error.getMessage())
                            .matches(
                                    "(?s)Cannot (invoke \"|(read|assign) field \"|(load from|store to) \\S+ array"
                                            + "|read the array length|(throw exception|enter synchronized block)( because|$)).*");
            return isDereference ? "null" : "other";
        } else if (error instanceof ClassCastException || error instanceof ArrayStoreException) {
            return "type";
        } else if (error instanceof UnsupportedOperationException
                || error instanceof CloneNotSupportedException) {
            return "unsupported";
        }
        // A class that is missing or cannot start is a fault of the set-up, and says nothing of the
        // call.
        return error instanceof VirtualMachineError
                ? "resource"
                : error instanceof LinkageError ? "unsupported" : "other";
    }

    private static String name(Throwable error) {
        Class<?> type = error.getClass();
        return type.isAnonymousClass() ? type.getName() : type.getSimpleName();
    }

    private static String message(Throwable error) {
        String cause = error.getCause() == null ? "" : error.getCause().toString();
        return clipped(error.getMessage() == null ? cause : error.getMessage());
    }

    Object report(Throwable error, boolean isWatched) {
        List<String> matches = new ArrayList<>();
        for (Map.Entry<String, Class<?>> entry : classes.entrySet()) {
            if (entry.getValue().isInstance(error)) {
                matches.add(entry.getKey());
            }
        }
        boolean isMisuse = error instanceof SetUpError;
        // A library that is missing from the class path is no fault of the program's.
        boolean isMissing =
                error instanceof NoClassDefFoundError
                        && error.getCause() instanceof ClassNotFoundException;
        return Json.object(
                "raised",
                Json.object(
                        "type",
                        isMisuse ? "IllegalArgumentException" : name(error),
                        "matches",
                        matches,
                        "message",
                        message(error),
                        "place",
                        place(error),
                        "traceback",
                        isWatched ? traceback(error) : List.of(),
                        "misuse",
                        isMisuse || isMissing));
    }

    private static Throwable origin(Throwable error) {
        return error instanceof ExceptionInInitializerError && error.getCause() != null
                ? error.getCause()
                : error;
    }

    /** The frames above those of the driver and the binding, the outermost first. */
    private static List<Object> traceback(Throwable error) {
        List<Object> frames = new ArrayList<>();
        for (StackTraceElement frame : origin(error).getStackTrace()) {
            String owner = frame.getClassName();
            if (owner.startsWith(Exceptions.class.getPackageName())) {
                // A stub's frames come before the program's.
                if (frames.isEmpty() && owner.startsWith(Stub.class.getName())) {
                    continue;
                }
                break;
            }
            if (owner.matches(BINDING)) {
                break;
            }
            if (frame.getFileName() != null && frame.getLineNumber() > 0) {
                File source = ClassPath.source(owner, frame.getFileName());
                String file = source == null ? frame.getFileName() : source.getPath();
                String function =
                        owner.substring(owner.lastIndexOf('.') + 1) + "." + frame.getMethodName();
                frames.add(
                        0,
                        Json.object(
                                "file", file, "line", frame.getLineNumber(), "function", function));
            }
        }
        return frames;
    }

    /** The innermost line in the project's own sources. */
    private static Object place(Throwable error) {
        for (StackTraceElement frame : origin(error).getStackTrace()) {
            boolean isOwn =
                    frame.getModuleName() == null
                            && !frame.getClassName().startsWith(Exceptions.class.getPackageName());
            File source =
                    isOwn ? ClassPath.source(frame.getClassName(), frame.getFileName()) : null;
            if (source != null && frame.getLineNumber() > 0) {
                return Json.object("file", source.getPath(), "line", frame.getLineNumber());
            }
        }
        return null;
    }

    /** An exception for a stub to throw. */
    Throwable make(String name, String message) {
        try {
            return Values.exceptionOf(
                    name == null ? RuntimeException.class : classes.get(name), message);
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
        return message == null
                ? outcome
                : Json.object(
                        "raised",
                        Json.object(
                                "type",
                                "UnsupportedOperationException",
                                "message",
                                message,
                                "matches",
                                List.of(),
                                "stub",
                                true));
    }
}
