package pertinent.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Reports an exception of an explored call, and says what kind of mistake it speaks of. The kinds
 * are those of docs/protocol.md.
 */
final class Faults {
    /**
     * How the runtime words a dereference of null. An exception that a check throws has the
     * program's message, or none.
     */
    private static final Pattern DEREFERENCE =
            Pattern.compile(
                    "(?s)Cannot (invoke \"|(read|assign) field \""
                            + "|(load from|store to) \\S+ array|read the array length"
                            + "|(throw exception|enter synchronized block)( because|$)).*");

    /** Two exceptions that share only these ancestors have nothing in common. */
    private static final List<String> GENERAL_BASES =
            List.of("Throwable", "Exception", "RuntimeException", "Error");

    private Faults() {}

    /** The value of the key {@code raised}. */
    static Map<String, Object> report(Throwable error) {
        Map<String, Object> raised = Exceptions.summary(error);
        raised.put("bases", bases(error));
        raised.put("kind", kind(error));
        return raised;
    }

    private static List<String> bases(Throwable error) {
        List<String> bases = new ArrayList<>();
        Class<?> base = error.getClass().getSuperclass();
        while (base != Object.class) {
            bases.add(base.getSimpleName());
            base = base.getSuperclass();
        }
        bases.removeAll(GENERAL_BASES);
        return bases;
    }

    private static String kind(Throwable error) {
        if (error instanceof NullPointerException) {
            String message = String.valueOf(error.getMessage());
            return DEREFERENCE.matcher(message).matches() ? "null" : "other";
        } else if (error instanceof ClassCastException || error instanceof ArrayStoreException) {
            return "type";
        } else if (error instanceof UnsupportedOperationException
                || error instanceof CloneNotSupportedException) {
            return "unsupported";
        } else if (error instanceof VirtualMachineError) {
            return "resource";
        }
        // A class that is missing or cannot start is a fault of the set-up, and says nothing of the
        // call.
        return error instanceof LinkageError ? "unsupported" : "other";
    }
}
