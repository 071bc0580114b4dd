/** Anything that carries pallets. */
abstract class Vehicle {
    private int pallets;
    private long mileage;

    /** How many pallets fit. */
    protected abstract int capacity();

    void load(int count) {
        if (count > capacity() - pallets) {
            throw new IllegalStateException("no room");
        }
        pallets += count;
    }

    void unload(int count) {
        if (count > pallets) {
            throw new IllegalStateException("too few pallets");
        }
        pallets -= count;
    }

    int pallets() {
        return pallets;
    }

    void drive(int kilometres) {
        if (kilometres > 900) {
            throw new IllegalStateException("too far for one shift");
        }
        mileage += kilometres;
    }

    long mileage() {
        return mileage;
    }
}
