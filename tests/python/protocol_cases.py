"""The module with hand-made arrays, which need no framework. test_module.py runs this file on the engine."""

import ctypes

import numpy as np
import pytest
import warpwise

cuda = ctypes.CDLL("libcudart.so.13")


def managed(values):
    """A NumPy array in memory that both the host and the device can use."""
    pointer, size = ctypes.c_void_p(), max(values.nbytes, 1)
    assert cuda.cudaMallocManaged(ctypes.byref(pointer), ctypes.c_size_t(size), 1) == 0
    array = np.ndarray(values.shape, values.dtype, (ctypes.c_char * size).from_address(pointer.value))
    array[...] = values
    return array


class Array:
    device = None

    def __init__(self, view):
        self.view, self.dtype = view, view.dtype

    def __array_namespace__(self):
        return self

    def empty(self, shape, dtype, device):
        return type(self)(managed(np.zeros(shape, dtype)))

    def get(self):
        assert cuda.cudaDeviceSynchronize() == 0
        return self.view


class ByInterface(Array):
    def __init__(self, view, **entries):
        super().__init__(view)
        self.__cuda_array_interface__ = view.__array_interface__ | entries


class ByDLPack(Array):
    def __dlpack_device__(self):
        return 13, 0

    def __dlpack__(self, stream, max_version):
        return self.view.__dlpack__(max_version=max_version)


class ByOldDLPack(ByDLPack):
    def __dlpack__(self, stream):
        return self.view.__dlpack__()


def numbers(*shape, dtype="float32"):
    return managed(np.random.default_rng(1).integers(0, 5, shape).astype(dtype))


@pytest.mark.parametrize("kind", [ByInterface, ByDLPack, ByOldDLPack])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float16", "float32", "float64"])
def test_operations(kind, dtype):
    a, b = numbers(9, 40, 7, dtype=dtype)[::-1, 3:].transpose(2, 0, 1), numbers(9, 1, dtype=dtype)
    ones = kind(managed(np.ones((), dtype)))
    results = [
        (warpwise.copy(kind(a)), a),
        (warpwise.add(kind(b), kind(a)), a + b),
        (warpwise.sum(kind(a), -1), a.sum(-1, dtype)),
        (warpwise.cumsum(kind(a), axis=np.int64(1)), a.cumsum(1, dtype)),
        (warpwise.recurrence(ones, kind(a), 0), a.cumsum(0, dtype)),
    ]
    for result, expected in results:
        assert type(result) is kind
        np.testing.assert_array_equal(result.get(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "int16", "complex128", ">f4", "S3"])
def test_copy_takes_other_dtypes(dtype):
    a = numbers(5, 6, dtype=dtype).T
    np.testing.assert_array_equal(warpwise.copy(ByInterface(a)).get(), a, strict=True)
    with pytest.raises(TypeError, match="arithmetic takes"):
        warpwise.add(ByInterface(a), ByInterface(a))


@pytest.mark.parametrize("kind", [ByInterface, ByDLPack])
def test_out_may_overlap_the_input(kind):
    a = numbers(30, 30)
    expected, out = a + a.T, kind(a)
    assert warpwise.add(out, kind(a.T), out=out) is out
    np.testing.assert_array_equal(out.get(), expected)


@pytest.mark.parametrize("kind", [ByInterface, ByDLPack])
def test_read_only_arrays_are_not_written(kind):
    out = managed(np.zeros(4, "float32"))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="out is read-only"):
        warpwise.copy(kind(numbers(4)), out=kind(out))
    assert not kind(out).get().any()


def test_arrays_in_different_streams():
    streams = [ctypes.c_void_p() for _ in range(2)]
    assert not any(cuda.cudaStreamCreate(ctypes.byref(stream)) for stream in streams)
    a, b = (ByInterface(numbers(100), stream=stream.value) for stream in streams)
    np.testing.assert_array_equal(warpwise.add(a, b).get(), a.view + b.view)


def test_empty_arrays():
    a = ByInterface(numbers(0, 3))
    assert warpwise.cumsum(a, 0).get().shape == (0, 3)
    np.testing.assert_array_equal(warpwise.sum(a, 0).get(), [0, 0, 0])


@pytest.mark.parametrize(
    ("error", "words", "other"),
    [
        (TypeError, "b must be an array in GPU memory", 1.0),
        (ValueError, "b is not in GPU memory", np.ones(4, "float32")),
        (ValueError, "b is not in GPU memory", ByInterface(np.ones(4, "float32"))),
        (ValueError, r"b has shape \(5\)", ByInterface(numbers(5))),
        (TypeError, "a and b have different dtypes", ByInterface(numbers(4, dtype="int32"))),
        (ValueError, "more than 8 axes", ByInterface(numbers(*[1] * 9))),
        (ValueError, "not whole elements", ByInterface(numbers(4), strides=(3,))),
        (ValueError, "masked", ByInterface(numbers(4), mask=object())),
        (TypeError, "malformed", ByInterface(numbers(4), data=None)),
    ],
)
def test_bad_operands(error, words, other):
    with pytest.raises(error, match=words):
        warpwise.add(ByInterface(numbers(4)), other)


@pytest.mark.parametrize(("error", "axis"), [(ValueError, 1), (ValueError, -2), (ValueError, 2**70), (TypeError, 0.5)])
def test_bad_axes(error, axis):
    with pytest.raises(error):
        warpwise.sum(ByInterface(numbers(4)), axis)


@pytest.mark.parametrize(
    ("left", "right"), [((5,), (5,)), ((5,), (3, 5, 4)), ((2, 4, 5), (5,)), ((2, 1, 4, 5), (3, 5, 1)), ((4, 0), (0, 3))]
)
def test_matmul(left, right):
    a, b = numbers(*left), numbers(*right)
    np.testing.assert_array_equal(warpwise.matmul(ByInterface(a), ByInterface(b)).get(), a @ b, strict=True)
