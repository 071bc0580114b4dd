package bench;

import java.util.HashMap;
import java.util.Map;

/** The store of benchmarks/subjects, in Java. */
public final class Store {
    private static final int LONGEST_LIFE = 3600;

    private final int room;
    private final Map<String, Entry> entries = new HashMap<>();
    private long now;

    private record Entry(int value, int version, long end) {}

    public Store(int room) {
        if (room < 1) {
            throw new IllegalArgumentException("no room");
        }
        this.room = room;
    }

    private void purge() {
        entries.values().removeIf(entry -> entry.end() <= now);
    }

    private Entry live(String key) {
        purge();
        if (!entries.containsKey(key)) {
            throw new IllegalArgumentException("no such key");
        }
        return entries.get(key);
    }

    public int put(String key, int value, int life) {
        if (life <= 0 || life > LONGEST_LIFE) {
            throw new IllegalArgumentException("the life must be from 1 to 3600");
        }
        purge();
        int version = 1;
        if (entries.containsKey(key)) {
            version += entries.get(key).version();
        } else if (entries.size() >= room) {
            throw new IllegalArgumentException("full");
        }
        entries.put(key, new Entry(value, version, now + life));
        return version;
    }

    public void swap(String key, int version, int value) {
        Entry entry = live(key);
        if (version != entry.version()) {
            throw new IllegalArgumentException("stale");
        }
        entries.put(key, new Entry(value, version + 1, entry.end()));
    }

    public int get(String key) {
        return live(key).value();
    }

    public void delete(String key) {
        live(key);
        entries.remove(key);
    }

    public void advance(int seconds) {
        if (seconds < 0) {
            throw new IllegalArgumentException("time runs forwards");
        }
        now += seconds;
    }

    public int count() {
        purge();
        return entries.size();
    }
}
