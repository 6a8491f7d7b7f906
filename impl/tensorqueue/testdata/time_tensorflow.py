"""The peer of BenchmarkBatch/int64: TensorFlow's queue kernels, looped in a graph.

Each turn of the loop enqueues 128 int64 scalars and dequeues 128, over a backlog
of 1,024. Python takes no part in the loop, and the time of the same loop without
the queue is taken off. The output is in the format of Go's benchmarks.

    python impl/tensorqueue/testdata/time_tensorflow.py
"""

import time
from collections.abc import Callable

import tensorflow as tf

ROWS = 128
BACKLOG = 1024
BATCHES = 64
TURNS = 1000
REPEATS = 5

Step = Callable[[tf.Tensor], tf.Tensor]


def seconds(step: Step) -> float:
    """Return the best time of a graph that runs step(i) TURNS times in a row."""

    def body(i: tf.Tensor) -> list[tf.Tensor]:
        with tf.control_dependencies([step(i)]):
            return [i + 1]

    loop = tf.function(
        lambda: tf.while_loop(lambda i: i < TURNS, body, [0], parallel_iterations=1),
        autograph=False,
    )
    loop()  # Builds the graph.
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        loop()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name: str, queue: tf.queue.QueueBase, batch: Step) -> None:
    """Time queue on the batches that batch(i) gives, and print a line."""

    def cycle(i: tf.Tensor) -> tf.Tensor:
        with tf.control_dependencies([queue.enqueue_many(batch(i))]):
            return tf.nest.flatten(queue.dequeue_many(ROWS))[0]

    for i in range(BACKLOG // ROWS):
        queue.enqueue_many(batch(i))
    nanoseconds = (seconds(cycle) - seconds(tf.identity)) / TURNS * 1e9
    if queue.size() != BACKLOG:
        raise RuntimeError(f"{name} ends with {queue.size()} elements, not {BACKLOG}")
    print(
        f"BenchmarkBatch/int64/{name}/tensorflow\t{TURNS}\t"
        f"{nanoseconds:.0f} ns/op\t{nanoseconds / ROWS:.1f} ns/element"
    )


def main() -> None:
    """Time each kind of queue."""
    rows = tf.zeros([ROWS], tf.int64)
    priorities = tf.random.stateless_uniform(
        [BATCHES, ROWS], seed=[1, 2], maxval=1 << 30, dtype=tf.int64
    )
    capacity, types = BACKLOG + ROWS, [tf.int64]
    report("fifo", tf.queue.FIFOQueue(capacity, types, [[]]), lambda _: [rows])
    report("shuffle", tf.queue.RandomShuffleQueue(capacity, 0, types, [[]]), lambda _: [rows])
    report(
        "priority",
        tf.queue.PriorityQueue(capacity, types, [[]]),
        lambda i: [tf.gather(priorities, i % BATCHES), rows],
    )


if __name__ == "__main__":
    main()
