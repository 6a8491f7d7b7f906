"""Times TensorFlow's side of BenchmarkShuffle: range(n).shuffle(10000).

    python impl/dataset/testdata/time_shuffle.py

Neither figure includes Python. "reduce" hands each element to a consumer in the
graph, as the benchmark hands it to its caller. "skip" discards the elements
inside the pipeline, and so is the cost of the two kernels alone.
"""

import time
from collections.abc import Callable

import tensorflow as tf

ELEMENTS = 300_000
RUNS = 5


def nanoseconds_per_element(consume: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    consume()
    return (time.perf_counter_ns() - start) / ELEMENTS


def main() -> None:
    dataset = tf.data.Dataset.range(ELEMENTS).shuffle(10000, seed=1)
    consumers: dict[str, Callable[[], object]] = {
        "reduce": lambda: dataset.reduce(tf.constant(0, tf.int64), lambda _, element: element),
        "skip": lambda: list(dataset.skip(ELEMENTS)),
    }
    for name, consume in consumers.items():
        best = min(nanoseconds_per_element(consume) for _ in range(RUNS))
        print(f"TensorFlow {tf.__version__}, {name}: {best:.0f} ns an element (best of {RUNS})")


if __name__ == "__main__":
    main()
