package pertinent.driver;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Records what rewritten source does, for {@code pertinent coverage}.
 *
 * <p>Sites and fields are numbers that the rewriting has chosen. Each event is written once, as a
 * line of a file. A {@code pair} says that a definition (an assignment to a field) has reached a
 * use of that field. It is {@code coupled} if it did so through a coupling sequence: two calls that
 * one method makes on the same object. {@code reached} says that a marked statement has run.
 *
 * <p>A probe comes after the value that it is about, as in {@code pass(x = 1, define(...))}. {@code
 * pass} has an overload for each primitive type, so that the value keeps its type.
 *
 * <p>This class is compiled with the program, in one of its packages, so it keeps to Java 8.
 */
public final class PertinentProbes {
    /** pertinent fills in the folder. */
    private static final Path EVENTS_FILE = Paths.get("FOLDER", UUID.randomUUID() + ".events");

    private static final Set<String> RECORDED = new HashSet<>();

    /** The last definitions, by object and then by field. */
    private static final Map<Object, Map<Integer, Definition>> DEFINITIONS =
            new IdentityHashMap<>();

    /** The calls that are under way in each thread. */
    private static final ThreadLocal<List<Send>> OPEN_SENDS =
            ThreadLocal.withInitial(ArrayList::new);

    private PertinentProbes() {}

    /** A call of a coupling sequence that has begun. */
    private static final class Send {
        /** Stands for the run of the method that makes the call. */
        private Object frame;

        private int site;
        private Object receiver;
    }

    /** The last assignment to a field, and the calls on its object that were under way then. */
    private static final class Definition {
        private int site;
        private List<Send> sends;
    }

    private static synchronized void record(String event) {
        try {
            if (RECORDED.add(event)) {
                byte[] line = (event + "\n").getBytes(StandardCharsets.UTF_8);
                Files.write(
                        EVENTS_FILE, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** The calls on an object that are under way in this thread. */
    private static List<Send> sendsTo(Object receiver) {
        List<Send> sends = new ArrayList<>(OPEN_SENDS.get());
        sends.removeIf(send -> send.receiver != receiver);
        return sends;
    }

    private static String nameInPackage(Class<?> type) {
        String name = type.getName();
        return name.substring(name.lastIndexOf('.') + 1).replace('$', '.');
    }

    /** A field of the owner is given a value. */
    public static synchronized <T> T define(int site, int field, T owner) {
        Definition definition = new Definition();
        definition.site = site;
        definition.sends = sendsTo(owner);
        DEFINITIONS.computeIfAbsent(owner, key -> new HashMap<>()).put(field, definition);
        return owner;
    }

    /** A field of the owner is read. */
    public static synchronized <T> T use(int site, int field, T owner) {
        Definition last = DEFINITIONS.containsKey(owner) ? DEFINITIONS.get(owner).get(field) : null;
        if (last == null) {
            return owner;
        }

        record("pair " + last.site + " " + site);
        for (Send first : last.sends) {
            for (Send second : sendsTo(owner)) {
                if (first != second && first.frame == second.frame) {
                    String calls = first.site + " " + second.site;
                    String event = "coupled " + calls + " " + last.site + " " + site;
                    record(event);
                    record(event + " " + nameInPackage(owner.getClass()));
                }
            }
        }
        return owner;
    }

    /** A call begins, in the activation of a method that the frame stands for. */
    public static <T> T send(Object frame, int site, T receiver) {
        Send send = new Send();
        send.frame = frame;
        send.site = site;
        send.receiver = receiver;
        OPEN_SENDS.get().add(send);
        return receiver;
    }

    /** A call has returned. */
    public static Object sent(Object frame, int site) {
        return OPEN_SENDS.get().removeIf(send -> send.frame == frame && send.site == site);
    }

    /** A method ends, and with it the calls that an exception has cut short. */
    public static void leave(Object frame) {
        OPEN_SENDS.get().removeIf(send -> send.frame == frame);
    }

    /** A throw or a handler runs. */
    public static void reach(int site) {
        record("reached " + site);
    }

    public static <T> T pass(T value, Object probe) {
        return value;
    }

    public static boolean pass(boolean value, Object probe) {
        return value;
    }

    public static byte pass(byte value, Object probe) {
        return value;
    }

    public static char pass(char value, Object probe) {
        return value;
    }

    public static short pass(short value, Object probe) {
        return value;
    }

    public static int pass(int value, Object probe) {
        return value;
    }

    public static long pass(long value, Object probe) {
        return value;
    }

    public static float pass(float value, Object probe) {
        return value;
    }

    public static double pass(double value, Object probe) {
        return value;
    }
}
