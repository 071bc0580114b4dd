package subjects;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;

/** The classes of the conformance suite. Its README says what each quirk does. */
final class Subjects {
    static boolean has(String quirk) {
        return quirk.equals(System.getenv("QUIRK"));
    }
}

class Echo {
    private static Thread idler;
    int count;

    void poke(int n) throws IOException {
        if (Subjects.has("print")) {
            for (FileDescriptor descriptor : List.of(FileDescriptor.out, FileDescriptor.err)) {
                new FileOutputStream(descriptor).write("{\n{\"value\":1}\n".getBytes());
            }
        }
        if (Subjects.has("chatter")) {
            ("<" + n + ">").chars().forEach(System.out::write);
        }
        if (Subjects.has("read")) {
            while (new FileInputStream(FileDescriptor.in).read() >= 0 || System.in.read() >= 0) { }
        }
        if (n == 20) {
            misbehave();
        }
        if (n > 20) {
            throw new IllegalArgumentException("too much");
        }
        count++;
    }

    private static void misbehave() throws IOException {
        if (Subjects.has("chatter")) {
            throw new ArithmeticException();
        }
        if (Subjects.has("thread") && idler == null) {
            idler = new Thread(new Semaphore(0)::acquireUninterruptibly);
            idler.start();
        } else if (Subjects.has("exit")) {
            System.exit(0);
        } else if (Subjects.has("crash")) {
            Runtime.getRuntime().halt(134);
        } else if (Subjects.has("hang")) {
            Files.writeString(Path.of("pid"), String.valueOf(ProcessHandle.current().pid()));
            while (true) { }
        } else if (Subjects.has("once") && Path.of("flaked").toFile().createNewFile()) {
            throw new IllegalArgumentException("this once");
        } else if (Subjects.has("meddle")) {
            Meddler meddler = new Meddler();
            meddler.write();
            meddler.delete();
            meddler.connect();
        }
    }

    String text(String text) {
        return text;
    }

    long number(long number) {
        return number;
    }
}

class Taken extends Exception { }

class Missing extends RuntimeException { }

class Closed extends RuntimeException { }

enum Phase { ACTIVE, CLOSED }

record Account(UUID id, String owner, Phase phase) { }

class Store {
    private static boolean isOpen;
    final Map<UUID, Account> rows = new LinkedHashMap<>();

    Store() {
        if (isOpen) {
            throw new IllegalStateException("the last store is still open");
        }
        isOpen = true;
    }

    void close() {
        isOpen = false;
    }
}

class Registry {
    private final Map<UUID, Account> rows;

    Registry(Store store) {
        rows = store.rows;
    }

    Account open(String owner) throws Taken {
        if (owners().anyMatch(owner::equals)) {
            throw new Taken();
        }
        UUID id = rows.keySet().stream().filter(each -> Subjects.has("same-id")).reduce((older, newer) -> newer)
            .orElseGet(UUID::randomUUID);
        rows.put(id, new Account(id, owner, Phase.ACTIVE));
        return rows.get(id);
    }

    Optional<Account> find(UUID id) {
        return Optional.ofNullable(rows.get(id));
    }

    CompletableFuture<Void> close(UUID id) {
        return CompletableFuture.completedFuture(id).thenAccept(own -> {
            Account account = find(own).orElseThrow(Missing::new);
            if (account.phase() == Phase.CLOSED) {
                throw Subjects.has("wrong-refusal") ? new Missing() : new Closed();
            }
            rows.put(own, new Account(own, account.owner(), Phase.CLOSED));
        });
    }

    void forget(UUID id) {
        if (rows.remove(id) == null) {
            throw new Missing();
        }
    }

    Stream<String> owners() {
        return rows.values().stream().map(Account::owner);
    }
}

class Bucket {
    private final double capacity;
    private final double rate;
    private final DoubleSupplier clock;
    private double tokens;
    private double since;

    Bucket(double capacity, double rate, DoubleSupplier clock) {
        this.capacity = capacity;
        this.rate = rate;
        this.clock = clock;
        tokens = capacity;
        since = clock.getAsDouble();
    }

    double getAvailable() {
        double all = tokens + (clock.getAsDouble() - since) * rate;
        return Subjects.has("no-cap") ? all : Math.min(capacity, all);
    }

    boolean take(double wanted) {
        if (wanted > getAvailable()) {
            return false;
        }
        tokens = getAvailable() - wanted;
        since = clock.getAsDouble();
        return true;
    }
}

class Pool {
    private final TreeSet<Integer> free = new TreeSet<>(List.of(0, 1, 2));

    Integer acquire() {
        Integer chosen = Subjects.has("last-first") ? free.last() : free.first();
        Integer item = Subjects.has("in-use") ? 0 : chosen;
        free.remove(item);
        return item;
    }

    void release(Integer item) {
        if (item > 2 || !free.add(item)) {
            throw new NoSuchElementException();
        }
    }
}

class Purse {
    long amount;

    Purse(long amount) {
        this.amount = amount;
    }

    void pour(Purse other) {
        amount += other.amount;
        if (!Subjects.has("keep")) {
            other.amount = 0;
        }
    }

    Purse split(long part) {
        if (part > amount) {
            throw new IllegalArgumentException("too much");
        }
        amount -= part;
        return new Purse(part);
    }
}

class Tickets {
    private static int last;

    static int next() {
        return last += Subjects.has("skip") ? 2 : 1;
    }

    static void clear() {
        last = 0;
    }
}

interface Stock {
    void take(long count);
}

class Shop {
    private final Stock stock;
    long sold;

    Shop(Stock stock) {
        this.stock = stock;
    }

    boolean order(long count) {
        try {
            stock.take(Subjects.has("oversell") ? count + 1 : count);
        } catch (IllegalArgumentException refusal) {
            return false;
        }
        sold += count;
        return true;
    }
}
