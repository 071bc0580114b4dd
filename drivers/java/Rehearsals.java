package pertinent.driver;

import java.io.IOException;
import java.util.Map;

/**
 * Chooses the explorer for each sequence. A described sequence may become a regression test, which
 * runs on new copies of the project's classes. So it is <em>rehearsed</em> on new copies here too.
 * Every other sequence is part of the search, and runs on the classes as they were first loaded.
 */
final class Rehearsals {
    private final String implementation;
    private final Cache cache;

    /**
     * It has the classes that the search has worked on, with whatever that left in their static
     * fields.
     */
    private final Explorer searching;

    /** That of the sequence in hand. */
    private Explorer current;

    /** That of the latest copies. Both are null before the first rehearsal. */
    private Explorer rehearsing;

    private Reloader copies;
    private boolean hasSearched;

    Rehearsals(Explorer searching, String implementation, Cache cache) {
        this.searching = searching;
        this.implementation = implementation;
        this.cache = cache;
        current = searching;
    }

    /** The explorer that is to answer a request {@code play}. */
    Explorer explorerFor(Json play) throws IOException, ReflectiveOperationException {
        if (!Boolean.TRUE.equals(play.get("fresh").value())) {
            return current;
        }

        // What is described after a search is a failure, which may need the state that it was
        // found in.
        hasSearched |= !Boolean.TRUE.equals(play.get("describe").value());
        if (hasSearched || !searching.isOfProject()) {
            Overlay.use(Rehearsals.class.getClassLoader());
            current = searching;
            return current;
        }

        if (copies == null || copies.mayHoldState()) {
            reload();
            // What the class does as it loads is then not taken for the doing of the first call.
            if (!rehearsing.initialize()) {
                // A class fails in this way only once, and a test would see that.
                reload();
            }
        }
        current = rehearsing;
        return current;
    }

    private void reload() throws IOException, ReflectiveOperationException {
        copies = new Reloader();
        Overlay.use(copies);
        Json request = new Json(Map.of("implementation", implementation));
        rehearsing = new Explorer(request, new Scope(), cache);
        // This makes the same imports as the survey did, so the same classes go by simple names.
        rehearsing.notes();
    }
}
