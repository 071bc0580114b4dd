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

    /** Where a name was not found, {@code known} has the names that are there. */
    SetUpError(String message, Collection<String> known) {
        super(message);
        this.known = known.toArray(new String[0]);
    }

    Map<String, Object> answer() {
        return Json.object("error", getMessage(), "known", List.of(known));
    }

    /** The answer as a problem of the definition or the exception at a position. */
    Map<String, Object> problem(String key, int position) {
        Map<String, Object> problem = answer();
        problem.put(key, position);
        return problem;
    }
}
