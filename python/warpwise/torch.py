"""Importing this registers the operations as torch.ops.warpwise, with shapes for torch.compile and with gradients."""

import operator
from typing import Any, SupportsIndex

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from . import _kinds, _native

# DLPack's numbers for what an element means. Each other dtype gets a number of its own.
_ELEMENTS = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}


class _Elements(dict[torch.dtype, tuple[int, int]]):
    def __missing__(self, dtype: torch.dtype) -> tuple[int, int]:
        family = str(dtype).removeprefix("torch.").rstrip("0123456789")
        return self.setdefault(dtype, (_ELEMENTS.get(family, 256 + len(self)), dtype.itemsize))


_elements = _Elements()


def kind_of(tensor_type: type) -> _kinds.Kind:
    return _kinds.Kind(
        _kinds.BY_TENSOR_METHODS if tensor_type in (Tensor, torch.nn.Parameter) else _kinds.BY_TORCH_OPERATORS,
        immutable=False,
        empty=Tensor.new_empty,
        # The public torch.cuda.current_stream takes longer than a launch. Builds without CUDA lack this.
        current_stream=getattr(torch._C, "_cuda_getCurrentRawStream", None),
        note_write=torch.autograd.graph.increment_version,
        elements=_elements,
    )


def _run(operation: int, *inputs: Tensor, axis: int = 0) -> Tensor:
    return _native.run(operation, inputs, axis, None, True)


@torch.library.custom_op("warpwise::copy", mutates_args=())
def copy(a: Tensor) -> Tensor:
    return _run(_kinds.COPY, a)


@torch.library.custom_op("warpwise::add", mutates_args=())
def add(a: Tensor, b: Tensor) -> Tensor:
    return _run(_kinds.ADD, a, b)


@torch.library.custom_op("warpwise::sum", mutates_args=())
def sum(a: Tensor, axis: int) -> Tensor:
    return _run(_kinds.SUM, a, axis=axis)


@torch.library.custom_op("warpwise::cumsum", mutates_args=())
def cumsum(a: Tensor, axis: int) -> Tensor:
    return _run(_kinds.CUMSUM, a, axis=axis)


@torch.library.custom_op("warpwise::recurrence", mutates_args=())
def recurrence(a: Tensor, x: Tensor, axis: int) -> Tensor:
    return _run(_kinds.RECURRENCE, a, x, axis=axis)


@torch.library.custom_op("warpwise::matmul", mutates_args=())
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return _run(_kinds.MATMUL, a, b)


def _fake_elementwise(a: Tensor, b: Tensor, axis: int = 0) -> Tensor:
    return a.new_empty(torch.broadcast_shapes(a.shape, b.shape))


def _fake_sum(a: Tensor, axis: int) -> Tensor:
    return a.new_empty(torch.sum(a, axis).shape)


copy.register_fake(lambda a: a.new_empty(a.shape))
add.register_fake(_fake_elementwise)
sum.register_fake(_fake_sum)
cumsum.register_fake(lambda a, axis: a.new_empty(a.shape))
recurrence.register_fake(_fake_elementwise)
matmul.register_fake(lambda a, b: a.new_empty(torch.matmul(a, b).shape))


def _save_shapes(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.shapes = [value.shape for value in inputs if isinstance(value, Tensor)]
    ctx.axis = None if isinstance(inputs[-1], Tensor) else inputs[-1]


def _save_recurrence(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _save_shapes(ctx, inputs, output)
    ctx.save_for_backward(inputs[0], output)


def _add_backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
    return tuple(grad.sum_to_size(shape) for shape in ctx.shapes)


def _sum_backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
    return grad.unsqueeze(ctx.axis).expand(ctx.shapes[0]), None


def _cumsum_backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
    return cumsum(grad.flip(ctx.axis), ctx.axis).flip(ctx.axis), None


def _delayed(values: Tensor, axis: int) -> Tensor:
    """Each element moved one place along the axis, with zeros moving in."""
    length = values.shape[axis]
    if length == 0:
        return values
    return torch.cat([torch.zeros_like(values.narrow(axis, 0, 1)), values.narrow(axis, 0, length - 1)], axis)


def _recurrence_backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
    """The gradient of x is the same recurrence backwards: g[i] = a[i + 1] * g[i + 1] + grad[i]."""
    (a, y), axis = ctx.saved_tensors, ctx.axis
    grad_x = recurrence(_delayed(a.expand_as(y).flip(axis), axis), grad.flip(axis), axis).flip(axis)
    grad_a = grad_x * _delayed(y, axis)
    return grad_a.sum_to_size(ctx.shapes[0]), grad_x.sum_to_size(ctx.shapes[1]), None


def _save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _matmul_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
    left, right = a, b = ctx.saved_tensors
    if b.dim() == 1:
        right, grad = b.unsqueeze(1), grad.unsqueeze(-1)
    if a.dim() == 1:
        left, grad = a.unsqueeze(0), grad.unsqueeze(-2)
    wants_a, wants_b = ctx.needs_input_grad
    grad_a = matmul(grad, right.mT).sum_to_size(left.shape).reshape(a.shape) if wants_a else None
    grad_b = matmul(left.mT, grad).sum_to_size(right.shape).reshape(b.shape) if wants_b else None
    return grad_a, grad_b


copy.register_autograd(lambda ctx, grad: grad)
add.register_autograd(_add_backward, setup_context=_save_shapes)
sum.register_autograd(_sum_backward, setup_context=_save_shapes)
cumsum.register_autograd(_cumsum_backward, setup_context=_save_shapes)
recurrence.register_autograd(_recurrence_backward, setup_context=_save_recurrence)
matmul.register_autograd(_matmul_backward, setup_context=_save_inputs)

_OPERATORS: dict[int, Any] = {
    _kinds.COPY: copy,
    _kinds.ADD: add,
    _kinds.SUM: sum,
    _kinds.CUMSUM: cumsum,
    _kinds.RECURRENCE: recurrence,
    _kinds.MATMUL: matmul,
}


def dispatch(operation: int, inputs: tuple[Any, ...], axis: SupportsIndex, out: Any) -> Tensor:
    """The way for calls that autograd, torch.compile or a subclass of Tensor has to see."""
    broadcasts = operation not in (_kinds.SUM, _kinds.CUMSUM, _kinds.MATMUL)
    if not all(isinstance(array, Tensor) for array in (*inputs, *([] if out is None else [out]))):
        raise TypeError("a tensor that PyTorch is tracking cannot be mixed with other kinds of array; detach it")
    if not torch.compiler.is_compiling() and any(unpack_dual(array).tangent is not None for array in inputs):
        raise NotImplementedError("warpwise has no forward-mode gradients; use backward()")
    if out is not None and out.dtype != inputs[0].dtype:
        raise TypeError("a and out have different dtypes")
    if out is not None and out.device != inputs[0].device:
        raise ValueError("a and out are on different devices")
    if out is not None and broadcasts:
        inputs = tuple(array.expand_as(out) for array in inputs)

    axes = [] if operation in (_kinds.COPY, _kinds.ADD, _kinds.MATMUL) else [operator.index(axis)]
    result = _OPERATORS[operation](*inputs, *axes)
    if out is None:
        return result
    if operation == _kinds.SUM and out.dim() > result.dim():
        result = result.unsqueeze(axes[0])
    if out.shape != result.shape:
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has {tuple(result.shape)}")
    return out.copy_(result)
