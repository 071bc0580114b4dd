package pertinent.driver;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.Set;

/**
 * The objects of other classes that were built to be arguments. One may be a client of a database,
 * so the driver runs none of its code, even to show it.
 *
 * <p>They outlast their sequence, since the class may keep one and hand it back in a later
 * sequence. They are held weakly, so that the others can be collected.
 */
final class Collaborators {
    private final Set<Identity> known = new HashSet<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    /** Stands for an object in a set, without a call of its {@code hashCode} or {@code equals}. */
    private static final class Identity extends WeakReference<Object> {
        private final int hash;

        Identity(Object value, ReferenceQueue<Object> queue) {
            super(value, queue);
            hash = System.identityHashCode(value);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            if (this == other) {
                return true;
            }
            // Two references whose objects are gone both refer to null, and are not equal.
            return other instanceof Identity identity
                    && !refersTo(null)
                    && refersTo(identity.get());
        }
    }

    void add(Object value) {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            known.remove(gone);
        }
        known.add(new Identity(value, collected));
    }

    boolean contains(Object value) {
        return !known.isEmpty() && value != null && known.contains(new Identity(value, null));
    }
}
