package pertinent.driver;

import java.io.IOException;
import java.util.Map;

/**
 * Chooses the explorer for each sequence. One that is spelt may become a regression test, which
 * runs on new copies of the project's classes. So it is played on new copies here too.
 */
final class Rehearsals {
    private final String implementation;
    private final Cache cache;

    /**
     * It has the classes that the search has worked on, with whatever that left in their static
     * fields.
     */
    private final Explorer searching;

    private Explorer current;
    private Explorer rehearsing;
    private Reloader copies;
    private boolean hasSearched;

    Rehearsals(Explorer searching, String implementation, Cache cache) {
        this.searching = searching;
        this.implementation = implementation;
        this.cache = cache;
        current = searching;
    }

    Explorer explorerFor(Json play) throws IOException, ReflectiveOperationException {
        if (!Boolean.TRUE.equals(play.get("fresh").value())) {
            return current;
        }
        // After a search, what is spelt is a failure, which may need the state that it was found
        // in.
        hasSearched |= play.get("names").isNull();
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
        rehearsing =
                new Explorer(
                        new Json(Map.of("implementation", implementation)), new Scope(), cache);
        // The same classes then go by their simple names.
        rehearsing.notes();
    }
}
