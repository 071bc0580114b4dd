package pertinent.driver;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds out whether the program's threads still have work in hand. A regression test could not take
 * such work back, so a sequence that leaves some becomes no test.
 */
final class Threads {
    // A thread that is about to end needs a moment, and one that is not costs all 50 ms.
    private static final int MOST_PAUSES = 50;
    private static final long PAUSE_NANOSECONDS = 1_000_000;

    private Threads() {}

    static boolean areBusy() {
        // The threads of the JVM itself are in other groups. More may start as these are listed.
        Thread[] threads = new Thread[Thread.activeCount() * 2];
        int count = Thread.enumerate(threads);
        return Arrays.stream(threads, 0, count)
                .anyMatch(thread -> thread != Thread.currentThread() && !isIdle(thread));
    }

    /** Is a thread still busy after a moment to finish? This is asked between tests. */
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
            // The worker of a scheduled pool waits here for a task whose time has not come.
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
