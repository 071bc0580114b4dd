package pertinent.driver;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds out whether the program's threads still have work in hand, which no test could take back.
 */
final class Threads {
    private static final int MOST_PAUSES = 50;
    private static final long PAUSE_NANOSECONDS = 1_000_000;

    private Threads() {}

    static boolean areBusy() {
        // The threads of the JVM itself are in other groups.
        Thread[] threads = new Thread[Thread.activeCount() * 2];
        int count = Thread.enumerate(threads);
        return Arrays.stream(threads, 0, count)
                .anyMatch(thread -> thread != Thread.currentThread() && !isIdle(thread));
    }

    /** Between tests, it gives the threads a moment to finish. */
    static boolean stayBusy() {
        for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
            if (!areBusy()) {
                return false;
            }
            LockSupport.parkNanos(PAUSE_NANOSECONDS);
        }
        return true;
    }

    /** A thread is idle if it waits with no limit of time, or only to be retired from its pool. */
    private static boolean isIdle(Thread thread) {
        if (thread.getState() != Thread.State.TIMED_WAITING) {
            return thread.getState() == Thread.State.WAITING || !thread.isAlive();
        }
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (frame.getClassName().endsWith("$DelayedWorkQueue")) {
                return false;
            }
            boolean isOfPool = frame.getClassName().startsWith("java.util.concurrent.");
            if (isOfPool && frame.getMethodName().matches("getTask|awaitWork")) {
                return true;
            }
        }
        return false;
    }
}
