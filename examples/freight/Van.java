/** A vehicle with room for six pallets. */
final class Van extends Vehicle {
    @Override
    protected int capacity() {
        return 6;
    }
}
