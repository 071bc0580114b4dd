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
 * Records what rewritten source does, for {@code pertinent coverage}. Each event is written once.
 *
 * <p>It is compiled with the program, in one of its packages, so it keeps to Java 8. Definitions,
 * uses, fields and calls are numbers that the rewriting chose. A probe comes after the value that
 * it is about, as in {@code pass(x = 1, define(...))}, and {@code pass} has an overload for each
 * primitive type so that the value keeps its own.
 */
public final class PertinentProbes {
    private static final Path RECORD = Paths.get("FOLDER", UUID.randomUUID() + ".events");
    private static final Set<String> SEEN = new HashSet<>();
    private static final Map<Object, Map<Integer, Definition>> OBJECTS = new IdentityHashMap<>();
    private static final ThreadLocal<List<Send>> OPEN = ThreadLocal.withInitial(ArrayList::new);

    private PertinentProbes() {}

    /** A call of a coupling sequence that has begun. */
    private static final class Send {
        private Object frame;
        private int site;
        private Object receiver;
    }

    /** The last definition of a field, and the calls that it was made in. */
    private static final class Definition {
        private int site;
        private List<Send> sends;
    }

    private static synchronized void record(String event) {
        try {
            if (SEEN.add(event)) {
                byte[] line = (event + "\n").getBytes(StandardCharsets.UTF_8);
                Files.write(RECORD, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static List<Send> sendsTo(Object receiver) {
        List<Send> sends = new ArrayList<>(OPEN.get());
        sends.removeIf(send -> send.receiver != receiver);
        return sends;
    }

    /** A field of the owner is given a value. */
    public static synchronized <T> T define(int site, int field, T owner) {
        Definition definition = new Definition();
        definition.site = site;
        definition.sends = sendsTo(owner);
        OBJECTS.computeIfAbsent(owner, key -> new HashMap<>()).put(field, definition);
        return owner;
    }

    /** A field of the owner is read. */
    public static synchronized <T> T use(int site, int field, T owner) {
        Definition last = OBJECTS.containsKey(owner) ? OBJECTS.get(owner).get(field) : null;
        if (last == null) {
            return owner;
        }
        record("pair " + last.site + " " + site);
        for (Send first : last.sends) {
            for (Send second : sendsTo(owner)) {
                if (first != second && first.frame == second.frame) {
                    String event =
                            "coupled "
                                    + first.site
                                    + " "
                                    + second.site
                                    + " "
                                    + last.site
                                    + " "
                                    + site;
                    String name = owner.getClass().getName();
                    record(event);
                    record(
                            event
                                    + " "
                                    + name.substring(name.lastIndexOf('.') + 1).replace('$', '.'));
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
        OPEN.get().add(send);
        return receiver;
    }

    /** A call has returned. */
    public static Object sent(Object frame, int site) {
        return OPEN.get().removeIf(send -> send.frame == frame && send.site == site);
    }

    /** A method ends, and with it the calls that an exception has cut short. */
    public static void leave(Object frame) {
        OPEN.get().removeIf(send -> send.frame == frame);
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
