"""warpwise.matmul at sizes that reach the tensor cores. test_module.py runs this file."""

import pytest
import warpwise

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)


def normal(*shape):
    return torch.randn(shape, device="cuda")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)


def assert_accurate(result, a, b):
    """Element by element, and well inside the float32 error bound."""
    truth, terms = a.double() @ b.double(), a.shape[-1]
    allowed = 4 * terms**0.5 * 2**-24 * (a.double().abs() @ b.double().abs()) + terms * 2**-149
    assert result.shape == truth.shape
    right = torch.where(truth.isfinite(), (result - truth).abs() <= allowed, result == truth)
    assert (right | (truth.isnan() & result.isnan())).all()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((77,), (77,)),
        ((77,), (3, 77, 5)),
        ((3, 5, 77), (77,)),
        ((3, 1, 515, 701), (5, 701, 391)),
        ((7, 300, 1000), (1000, 900)),
        ((700, 30001), (30001, 601)),
        ((2200, 65536), (65536, 2100)),  # more than the scratch memory holds at once
        ((5, 1024, 32768), (5, 32768, 1024)),
    ],
)
def test_shapes(left, right):
    a, b = normal(*left), normal(*right)
    assert_accurate(warpwise.matmul(a, b), a, b)


def spoil(kind, a, b):
    if kind == "special":
        a[5, 7], a[300, 1], b[9, 1000], b[1, 3], a[77] = torch.inf, torch.nan, -torch.inf, 0, 0
    elif kind == "subnormal":
        a[:500] *= torch.logspace(-44, -25, 500, device="cuda")[:, None]
        b[:, ::3] *= 1e20
    elif kind == "near the limit":
        a[::100, 0], b[0] = 3.4e38, b[0].clamp(-0.9, 0.9)
    elif kind == "whole range":
        scales = torch.logspace(-35, 35, a.shape[1], device="cuda")
        a *= scales
        b /= scales[:, None]
    elif kind == "faint spots":  # the large values meet only zeros
        a[:, 0], b[0] = 0, 0
        a[::29, 0], b[0, ::31] = 1e12, 1e12
        a[:, 1], b[1] = 0, 0
        a[::61, 1] = 1e9


@pytest.mark.parametrize("kind", ["special", "subnormal", "near the limit", "whole range", "faint spots"])
@pytest.mark.parametrize(("m", "n", "k"), [(1501, 1403, 1300), (601, 1003, 9000)])
def test_awkward_values(kind, m, n, k):
    a, b = normal(k, m).T, normal(k, 2 * n)[:, ::2]
    spoil(kind, a, b)
    result = warpwise.matmul(a, b, out=normal(n, m).T)
    assert_accurate(result, a, b)
    assert torch.equal(result.view(torch.int32), warpwise.matmul(a, b, out=normal(n, m).T).view(torch.int32))


def test_overflow_gives_infinity():
    assert warpwise.matmul(normal(2048, 2048).abs() * 1e19, normal(2048, 2048).abs() * 1e19).isposinf().all()


@pytest.mark.parametrize("side", [200, 2048])
def test_chained_in_a_graph(side):
    a, b = normal(side, side), normal(side, side)
    expected = warpwise.matmul(warpwise.matmul(a + 1, b), b)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = warpwise.matmul(warpwise.matmul((a + 1).clone(), b), b)
    graph.replay()
    assert torch.equal(result, expected)


@pytest.mark.parametrize(("left", "right"), [((4, 5, 6), (6, 7)), ((6,), (2, 6, 7)), ((5, 6), (6,))])
def test_gradients(left, right):
    inputs = normal(*left).requires_grad_(), normal(*right).requires_grad_()
    ours, theirs = (torch.autograd.grad(f(*inputs).square().sum(), inputs) for f in (warpwise.matmul, torch.matmul))
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_under_torch_compile():
    def layer(a, b):
        return warpwise.matmul(a, b.T).relu()

    a, b = normal(300, 200), normal(100, 200)
    assert torch.equal(torch.compile(layer, fullgraph=True)(a, b), layer(a, b))
