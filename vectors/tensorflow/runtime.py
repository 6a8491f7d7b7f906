"""TensorFlow, loaded quietly, and the one way in which the adapter runs a kernel.

No other module imports TensorFlow, so the settings below always come first.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

# TensorFlow reads these as it loads. It would log every op that fails, and
# failing is an ordinary result here. The recordings are of the CPU kernels.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.protobuf import error_codes_pb2
from tensorflow.python.eager import context, execute
from tensorflow.python.eager.cancellation import CancellationManager
from tensorflow.python.ops import gen_data_flow_ops

__all__ = [
    "SOURCE",
    "CancellationManager",
    "Kernel",
    "TensorProto",
    "forget_kernels",
    "gen_data_flow_ops",
    "plain_kernels",
    "status_of",
    "tf",
]

SOURCE = f"TensorFlow {tf.__version__}"

# A value of an op's attribute. Data types are given by their numbers.
Attr = bool | int | str | bytes | Sequence[int] | Sequence[list[int] | None]


@dataclass(frozen=True)
class Kernel:
    """A raw op with its arguments, ready to run."""

    op: str
    inputs: Sequence[tf.Tensor]
    attrs: dict[str, Attr]
    num_outputs: int

    def run(self, manager: CancellationManager) -> list[tf.Tensor]:
        """Run the op on this thread, without the interpreter lock, until it ends or is cancelled.

        The wrappers in tf.raw_ops take no cancellation manager, and check some
        arguments in Python, where the kernel's own answer is wanted.
        """
        attrs = tuple(part for pair in self.attrs.items() for part in pair)
        outputs: list[tf.Tensor] | None = execute.execute_with_cancellation(
            self.op, self.num_outputs, list(self.inputs), attrs, context.context(), manager
        )
        return outputs or []


def plain_kernels() -> tf.data.Options:
    """Return the options that run a dataset as written: no rewrites, prefetching or tuning."""
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    options.autotune.enabled = False
    return options


def forget_kernels() -> None:
    """Empty eager mode's cache, which keeps a kernel for every set of attributes it has seen."""
    context.context().clear_kernel_cache()


_DECORATION = re.compile(
    r"\{\{function_node .*?\}\} ?|\s*\[\[\{\{node .*| ?\[Op:\w+\].*", re.DOTALL
)


def status_of(error: tf.errors.OpError) -> tuple[str, str]:
    """Return the name of an error's code, and its message without what eager mode adds."""
    return error_codes_pb2.Code.Name(error.error_code), _DECORATION.sub("", error.message)
