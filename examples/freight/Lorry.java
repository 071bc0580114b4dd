/** A vehicle that can pull one trailer. */
final class Lorry extends Vehicle {
    private boolean hasTrailer;

    void hitch() {
        if (hasTrailer) {
            throw new IllegalStateException("already has a trailer");
        }
        hasTrailer = true;
    }

    @Override
    protected int capacity() {
        return hasTrailer ? 14 : 6;
    }
}
