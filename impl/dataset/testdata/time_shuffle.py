"""Times TensorFlow's side of BenchmarkShuffle: range(n).shuffle(10000).

    python impl/dataset/testdata/time_shuffle.py

The elements are consumed inside the runtime, by a skip, so that the figure is
that of the kernels alone. A Python loop or a reduce costs several times more.
"""

import time

import tensorflow as tf

ELEMENTS = 1_000_000
RUNS = 5


def nanoseconds_per_element() -> float:
    dataset = tf.data.Dataset.range(ELEMENTS).shuffle(10000, seed=1).skip(ELEMENTS - 1)
    iterator = iter(dataset)
    start = time.perf_counter_ns()
    next(iterator)
    return (time.perf_counter_ns() - start) / ELEMENTS


if __name__ == "__main__":
    best = min(nanoseconds_per_element() for _ in range(RUNS))
    print(f"TensorFlow {tf.__version__}: {best:.0f} ns an element (best of {RUNS})")
