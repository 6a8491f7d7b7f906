"""Converts tensors between the history format and TensorFlow."""

import base64
import math

import numpy as np
import numpy.typing as npt

from protocol import Float, Item, Tensor
from runtime import TensorProto, tf


def to_tensorflow(tensor: Tensor) -> tf.Tensor:
    """Return the TensorFlow tensor that tensor describes."""
    if tensor["dtype"] == "variant":
        # No op makes every variant tensor, but the parser does.
        return tf.io.parse_tensor(_to_proto(tensor).SerializeToString(), tf.variant)
    return tf.constant(_to_array(tensor), tensor["dtype"])


def from_tensorflow(tensor: tf.Tensor) -> Tensor:
    """Return a TensorFlow tensor as the history format writes it."""
    if tensor.dtype != tf.variant:
        return _from_array(tensor.dtype, np.asarray(tensor.numpy(), tensor.dtype.as_numpy_dtype))
    # Only serialising shows what a variant holds. The outermost tensor comes
    # in a private layout, so this one goes inside an optional. The content is
    # then a length and a message: a variant_val field, but for its tag.
    wrapped = tf.io.serialize_tensor(tf.raw_ops.OptionalFromValue(components=[tensor]))
    content = TensorProto.FromString(wrapped.numpy()).tensor_content
    variant_val_tag = b"\x7a"
    return _from_proto(TensorProto.FromString(variant_val_tag + content).variant_val[0].tensors[0])


def _to_proto(tensor: Tensor) -> TensorProto:
    if tensor["dtype"] != "variant":
        return tf.make_tensor_proto(_to_array(tensor), tensor["dtype"])
    shape = tf.TensorShape(tensor.get("shape", []))
    proto = TensorProto(dtype=tf.variant.as_datatype_enum, tensor_shape=shape.as_proto())
    for item in tensor.get("data", []):
        match item:
            case {"optional": None}:
                has_value, components = b"\0", []
            case {"optional": list(given)}:
                has_value, components = b"\1", [_to_proto(c) for c in given]
            case _:
                raise ValueError(f"{item!r} is not an optional")
        proto.variant_val.add(
            type_name="tensorflow::data::Optional", metadata=has_value, tensors=components
        )
    return proto


def _from_proto(proto: TensorProto) -> Tensor:
    dtype = tf.as_dtype(proto.dtype)
    if dtype != tf.variant:
        return _from_array(dtype, tf.make_ndarray(proto))
    data: list[Item] = [
        {"optional": [_from_proto(c) for c in v.tensors] if v.metadata == b"\1" else None}
        for v in proto.variant_val
    ]
    return {"dtype": "variant", "shape": [d.size for d in proto.tensor_shape.dim], "data": data}


def _to_array(tensor: Tensor) -> npt.NDArray[np.generic]:
    dtype = tf.as_dtype(tensor["dtype"])
    items = [_to_python(dtype, item) for item in tensor.get("data", [])]
    return np.array(items, dtype.as_numpy_dtype).reshape(tensor.get("shape", []))


def _from_array(dtype: tf.DType, array: npt.NDArray[np.generic]) -> Tensor:
    data = [_from_python(item) for item in array.ravel().tolist()]
    return {"dtype": dtype.name, "shape": list(array.shape), "data": data}


def _to_python(dtype: tf.DType, item: Item) -> complex | bytes:
    match item:
        case int() | float() | str() if dtype.is_floating:
            return float(item)
        case [real, imaginary] if dtype.is_complex:
            return complex(float(real), float(imaginary))
        case str() if dtype == tf.string:
            return item.encode()
        case {"b64": str(encoded)} if dtype == tf.string:
            return base64.b64decode(encoded)
        case int() if dtype.is_integer or dtype.is_bool:
            return item
    raise ValueError(f"{item!r} is not an item of type {dtype.name}")


def _from_python(item: int | float | complex | bytes) -> Item:
    match item:
        case int():
            return item
        case float():
            return _from_float(item)
        case complex():
            return [_from_float(item.real), _from_float(item.imag)]
    try:
        return item.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(item).decode()}


def _from_float(value: float) -> Float:
    return value if math.isfinite(value) else str(value)
