package pertinent.driver;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** What compiled bindings call to wait for a result. */
public final class Futures {
    private Futures() {
    }

    /** The value of a future. If that failed, its exception is thrown as if the call had thrown it. */
    public static <T> T await(Future<T> future) throws Throwable {
        try {
            return future.get();
        } catch (ExecutionException error) {
            throw error.getCause() == null ? error : error.getCause();
        }
    }
}
