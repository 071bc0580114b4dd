package bench;

/** The wallet of benchmarks/subjects, in Java. */
public final class Wallet {
    private static final long FEE = 25;
    private static final long FEE_ABOVE = 1000;
    private static final long DAILY_CAP = 5000;

    private final long limit;
    private long balance;
    private long spent;
    private boolean frozen;

    public Wallet(int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("negative limit");
        }
        this.limit = limit;
    }

    public void deposit(int amount) {
        if (amount <= 0) {
            throw new IllegalArgumentException("amount must be positive");
        }
        balance += amount;
    }

    public void withdraw(int amount) {
        if (frozen || amount <= 0) {
            throw new IllegalArgumentException("frozen, or amount not positive");
        }
        if (spent + amount > DAILY_CAP) {
            throw new IllegalArgumentException("daily cap");
        }
        long cost = amount;
        if (amount > FEE_ABOVE) {
            cost += FEE;
        }
        if (balance - cost < -limit) {
            throw new IllegalArgumentException("insufficient funds");
        }
        balance -= cost;
        spent += amount;
    }

    public void newDay() {
        spent = 0;
    }

    public void freeze() {
        if (frozen) {
            throw new IllegalArgumentException("already frozen");
        }
        frozen = true;
    }

    public void unfreeze() {
        if (!frozen) {
            throw new IllegalArgumentException("not frozen");
        }
        frozen = false;
    }

    public long balance() {
        return balance;
    }

    public long spentToday() {
        return spent;
    }
}
