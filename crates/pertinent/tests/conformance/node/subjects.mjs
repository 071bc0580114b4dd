// The classes of the conformance suite. Its README says what each quirk does.

import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";

const { QUIRK } = process.env;
let timer;

export class Meddler {
  write() {
    writeFileSync(`${process.env.DECOYS}/fixture`, "spoilt", { flag: "r+" });
  }

  delete() {
    rmSync(`${process.env.DECOYS}/victim`, { force: true });
  }

  // Node cannot wait for a connection within a plain call, so another process makes it.
  connect() {
    execFileSync("bash", ["-c", "cat < /dev/tcp/127.0.0.1/$DECOY_PORT"]);
  }
}

export class Echo {
  count = 0;

  poke(n) {
    if (QUIRK === "print") for (const descriptor of [1, 2]) writeSync(descriptor, '{\n{"value":1}\n');
    if (QUIRK === "chatter") process.stdout.write(`<${n}>`);
    if (QUIRK === "read") readFileSync(0);
    if (n === 20) this.#misbehave();
    if (n > 20) throw new RangeError(String(n));
    this.count++;
  }

  #misbehave() {
    if (QUIRK === "chatter") throw new URIError("chatter");
    if (QUIRK === "thread") timer ??= setInterval(() => {}, 10);
    if (QUIRK === "exit") process.exit(0);
    if (QUIRK === "crash") process.abort();
    if (QUIRK === "hang") for (writeFileSync("pid", String(process.pid)); ; );
    if (QUIRK === "once" && !existsSync("flaked")) {
      writeFileSync("flaked", "");
      throw new RangeError("this once");
    }
    if (QUIRK === "meddle") {
      const meddler = new Meddler();
      meddler.write();
      meddler.delete();
      meddler.connect();
    }
  }

  text(text) {
    return text;
  }

  number(number) {
    return number;
  }
}

export class Taken extends Error {}
export class Missing extends Error {}
class Closed extends Error {}

export const Phase = Object.freeze({ ACTIVE: Symbol("active"), CLOSED: Symbol("closed") });

export class Store {
  static isOpen = false;
  rows = new Map();

  constructor() {
    assert(!Store.isOpen, "the last store is still open");
    Store.isOpen = true;
  }

  async close() {
    await new Promise(setImmediate);
    Store.isOpen = false;
  }
}

export class Registry {
  #rows;

  constructor(store) {
    this.#rows = store.rows;
  }

  async open(owner) {
    if ([...this.owners()].includes(owner)) throw new Taken(owner);
    const id = QUIRK === "same-id" && this.#rows.size > 0 ? [...this.#rows.keys()].at(-1) : randomUUID();
    this.#rows.set(id, { id, owner, phase: Phase.ACTIVE });
    return this.#rows.get(id);
  }

  find(id) {
    return Promise.resolve(this.#rows.get(id));
  }

  async close(id) {
    const account = this.#rows.get(id);
    if (!account) throw new Missing();
    if (account.phase === Phase.CLOSED) throw QUIRK === "wrong-refusal" ? new Missing() : new Closed();
    this.#rows.set(id, { ...account, phase: Phase.CLOSED });
  }

  forget(id) {
    if (!this.#rows.delete(id)) throw new Missing();
  }

  *owners() {
    for (const { owner } of this.#rows.values()) yield owner;
  }
}

export class Bucket {
  #settings;
  #tokens;
  #since;

  constructor({ capacity, rate, now }) {
    this.#settings = { capacity, rate, now };
    this.#tokens = capacity;
    this.#since = now();
  }

  get available() {
    const { capacity, rate, now } = this.#settings;
    const tokens = this.#tokens + (now() - this.#since) * rate;
    return QUIRK === "no-cap" ? tokens : Math.min(capacity, tokens);
  }

  take(tokens) {
    if (tokens > this.available) return false;
    [this.#tokens, this.#since] = [this.available - tokens, this.#settings.now()];
    return true;
  }
}

export function createPool() {
  const free = new Set([0, 1, 2]);
  return {
    acquire() {
      if (free.size === 0) throw new RangeError("no item is free");
      const item = QUIRK === "in-use" ? 0 : (QUIRK === "last-first" ? Math.max : Math.min)(...free);
      free.delete(item);
      return item;
    },
    release(item) {
      if (free.has(item) || item > 2) throw new RangeError(String(item));
      free.add(item);
    },
  };
}

export class Purse {
  constructor(amount) {
    this.amount = amount;
  }

  pour(other) {
    this.amount += other.amount;
    if (QUIRK !== "keep") other.amount = 0;
  }

  split(amount) {
    if (amount > this.amount) throw new RangeError(String(amount));
    this.amount -= amount;
    return new Purse(amount);
  }
}

export const tickets = {
  last: 0,
  next() {
    return (this.last += QUIRK === "skip" ? 2 : 1);
  },
  clear() {
    this.last = 0;
  },
};

export class Shop {
  #stock;
  sold = 0;

  constructor(stock) {
    this.#stock = stock;
  }

  order(count) {
    try {
      this.#stock.take(count + Number(QUIRK === "oversell"));
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
    this.sold += count;
    return true;
  }
}
