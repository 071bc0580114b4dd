/** Moves pallets between any two vehicles: all of them, or none. */
final class Dock {
    private long moved;

    void transfer(Vehicle from, Vehicle to, int count) {
        from.unload(count);
        try {
            to.load(count);
        } catch (IllegalStateException full) {
            from.load(count);
            throw full;
        }
        moved += count;
    }

    long moved() {
        return moved;
    }
}
