package pertinent.driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The results of the explored sequence in hand, and what is known of its objects. */
final class Slots {
    private final Map<Integer, Slot> slots = new TreeMap<>();
    private final List<Object> invented = new ArrayList<>();
    private final List<Object> heavy = new ArrayList<>();

    /** The variable for each slot, or none if the calls need no source. */
    List<String> names = List.of();

    /** The variable that holds the value has the class {@code declared}. */
    private record Slot(Object value, Class<?> declared) {}

    void clear() {
        slots.clear();
        invented.clear();
        heavy.clear();
    }

    void put(int slot, Object value, Class<?> declared) {
        if (value == null) {
            slots.remove(slot);
        } else {
            slots.put(slot, new Slot(value, declared));
        }
    }

    /** Null for an empty slot. */
    Object value(int slot) {
        return slots.containsKey(slot) ? slots.get(slot).value() : null;
    }

    Arguments.Argument get(int slot) {
        Values.fit(slots.containsKey(slot));
        String name = slot < names.size() ? String.valueOf(names.get(slot)) : "";
        return new Arguments.Argument(value(slot), name, slots.get(slot).declared());
    }

    /** The first slot that holds this very object, or null. */
    Integer holder(Object value) {
        for (Map.Entry<Integer, Slot> entry : slots.entrySet()) {
            if (isSame(entry.getValue().value(), value)) {
                return entry.getKey();
            }
        }
        return null;
    }

    /**
     * Notes a container that was built as an argument. It stays a plain value, even if its class is
     * explored.
     */
    Object invented(Object container) {
        invented.add(container);
        return container;
    }

    boolean isInvented(Object value) {
        return has(invented, value);
    }

    /**
     * Notes an object for which a call took much memory, as spare capacity does without showing in
     * its items.
     */
    void weigh(Object value) {
        heavy.add(value);
    }

    boolean isHeavy(Object value) {
        return has(heavy, value);
    }

    private static boolean has(List<Object> all, Object value) {
        for (Object each : all) {
            if (isSame(each, value)) {
                return true;
            }
        }
        return false;
    }

    @SuppressWarnings("PMD.CompareObjectsWithEquals")
    private static boolean isSame(Object one, Object other) {
        return one == other;
    }
}
