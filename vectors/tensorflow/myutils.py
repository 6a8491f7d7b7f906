"""A user's own module, which the programs of traps.json import and sluice cannot see."""

from collections.abc import Callable

from runtime import tf


def seed_everything(seed: int) -> None:
    """Set the global seed."""
    tf.random.set_seed(seed)


def noise() -> tf.Tensor:
    """Use up a seed."""
    return tf.random.uniform([1])


def count(dataset: tf.data.Dataset) -> int:
    """Read the dataset."""
    return sum(1 for _ in dataset)


def reverse(items: list[int]) -> int:
    """Change the list, and return something else."""
    items.reverse()
    return len(items)


def same(x: tf.Tensor) -> tf.Tensor:
    """Do nothing, so that TensorFlow removes a map of it."""
    return x


def load() -> tf.data.Dataset:
    """Make a dataset."""
    return tf.data.Dataset.range(7, 9)


def run(function: Callable[[], None]) -> None:
    """Call back."""
    function()
