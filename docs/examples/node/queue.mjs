// A bounded FIFO queue for async code. It knows nothing of sluice.

export class Closed extends Error {}
export class Drained extends Error {}

export class Queue {
  #capacity;
  #items = [];
  #putters = []; // and calls of close, which take their turn with them
  #takers = [];
  #closed = false;

  constructor(capacity) {
    this.#capacity = capacity;
  }

  get size() {
    return this.#items.length;
  }

  put(item, signal) {
    return this.#wait(this.#putters, { item }, signal);
  }

  take(signal) {
    return this.#wait(this.#takers, {}, signal);
  }

  // Closes the queue once the earlier puts have ended.
  close() {
    return this.#wait(this.#putters, { closes: true });
  }

  // Closes the queue now, and fails the puts that wait.
  abort() {
    this.#closed = true;
    this.#serve();
  }

  #wait(line, waiter, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      line.push(Object.assign(waiter, { resolve, reject }));
      signal?.addEventListener("abort", () => {
        if (!line.includes(waiter)) return;
        line.splice(line.indexOf(waiter), 1);
        reject(signal.reason);
        this.#serve(); // To see a report, remove this line.
      });
      this.#serve();
    });
  }

  #serve() {
    const items = this.#items, putters = this.#putters, takers = this.#takers;
    for (;;) {
      if (putters.length && this.#closed) {
        putters.shift().reject(new Closed());
      } else if (putters[0]?.closes) {
        this.#closed = true;
        putters.shift().resolve();
      } else if (putters.length && items.length < this.#capacity) {
        items.push(putters[0].item);
        putters.shift().resolve();
      } else if (takers.length && items.length) {
        takers.shift().resolve(items.shift());
      } else if (takers.length && this.#closed) {
        takers.shift().reject(new Drained());
      } else {
        return;
      }
    }
  }
}
