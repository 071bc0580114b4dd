package pertinent.driver;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/** A request cannot be carried out, or an argument cannot be built. */
final class SetUpError extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String[] known;

    SetUpError(String message) {
        this(message, List.of());
    }

    /** For a name that was not found. {@code known} has the names that do exist, for a hint. */
    SetUpError(String message, Collection<String> known) {
        super(message);
        this.known = known.toArray(new String[0]);
    }

    /** The error as the protocol gives it. */
    Map<String, Object> answer() {
        return Json.object("error", getMessage(), "known", List.of(known));
    }

    /** The error as a problem of {@code define}. The key is "definition" or "exception". */
    Map<String, Object> problem(String key, int position) {
        Map<String, Object> problem = answer();
        problem.put(key, position);
        return problem;
    }
}
