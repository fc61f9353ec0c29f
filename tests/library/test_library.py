"""Runs the library's C test programs on the engine, and on the GPU if there is one, and builds against an install."""

import os
import pathlib
import shutil
import subprocess

import pytest

HERE = pathlib.Path(__file__).parent
HAS_GPU = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")


@pytest.fixture(scope="module")
def programs(warpwise_path):
    folder = warpwise_path.parent / "tests" / "library"
    if not folder.exists():
        pytest.skip("the library is not built (WARPWISE_LIBRARY is off)")
    return folder


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_clean(result):
    assert result.status == 0, result.stdout + result.stderr[-4000:]
    assert result.launches
    assert not result.errors


# The Nano's one multiprocessor gets full-size tiles from small arrays, and runs the code for compute capability 7.5.
@pytest.mark.parametrize(
    ("gpu", "cases", "elements", "seed"), [("h100", 40, 40000, 1), ("jetson-nano", 12, 250000, 100)]
)
def test_properties_on_the_engine(warpwise, programs, gpu, cases, elements, seed):
    assert_clean(warpwise("exec", "--gpu", gpu, "--", programs / "test_properties", cases, elements, seed))


@pytest.mark.parametrize(("gpu", "cases", "seed"), [("h100", 21, 1), ("jetson-nano", 14, 100)])
def test_matmul_on_the_engine(warpwise, programs, gpu, cases, seed):
    assert_clean(warpwise("exec", "--gpu", gpu, "--", programs / "test_matmul", cases, 150, seed))


@needs_gpu
@pytest.mark.parametrize(("cases", "longest"), [(200, 150), (50, 1000)])
def test_matmul_on_the_gpu(programs, cases, longest):
    run(programs / "test_matmul", cases, longest)


def test_promises_on_the_engine(warpwise, programs):
    assert_clean(warpwise("exec", "--", programs / "test_promises"))


def test_everyday_calls_waste_nothing(warpwise, programs):
    result = warpwise("exec", "--", programs / "everyday_calls")
    assert_clean(result)
    assert result.findings == []


@needs_gpu
@pytest.mark.parametrize(("cases", "elements"), [(200, 60000), (10, 8000000)])
def test_properties_on_the_gpu(programs, cases, elements):
    run(programs / "test_properties", cases, elements)


@needs_gpu
def test_promises_on_the_gpu(programs):
    run(programs / "test_promises", "real-gpu")


@needs_gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="compute-sanitizer is not installed")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(programs, tool):
    run("compute-sanitizer", "--tool", tool, "--error-exitcode", 1, programs / "test_properties", 30)


@needs_gpu
def test_bench_checks_its_results(warpwise_path, programs):
    assert "All results were right" in run(warpwise_path, "bench")


def test_bench_says_when_there_is_no_gpu(warpwise_path, programs):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([warpwise_path, "bench"], env=hidden, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "no GPU" in done.stderr


@pytest.fixture(scope="module")
def installed(warpwise_path, programs, tmp_path_factory):
    """An installation that has been moved, with a copy of the example project beside it."""
    build, folder = warpwise_path.parent, tmp_path_factory.mktemp("package")
    if "WARPWISE_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        pytest.skip("a program without sanitizers cannot link this build")
    run("cmake", "--install", build, "--component", "library", "--prefix", folder / "first")
    (folder / "first").rename(folder / "prefix")
    shutil.copytree(HERE / "user", folder / "user")
    return folder


@pytest.fixture(scope="module")
def toolkit_options(warpwise_path):
    """What a user's own build would get from its CUDA toolkit."""
    lines = (warpwise_path.parent / "CMakeCache.txt").read_text().splitlines()
    cache = {line.partition(":")[0]: line.partition("=")[2] for line in lines}
    return cache["WARPWISE_CUDA_INCLUDE"], cache["WARPWISE_CUDART"]


def test_find_package(warpwise, installed, toolkit_options):
    include, runtime = toolkit_options
    options = [f"-DCMAKE_PREFIX_PATH={installed / 'prefix'}", f"-DCUDA_INCLUDE={include}", f"-DCUDA_RUNTIME={runtime}"]
    run("cmake", "-S", installed / "user", "-B", installed / "build", *options)
    run("cmake", "--build", installed / "build")
    assert warpwise("exec", "--", installed / "build" / "with_shared").stdout == "1 4 2 5 3 6\n"
    if HAS_GPU:
        assert run(installed / "build" / "with_static") == "1 4 2 5 3 6\n"


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_pkg_config(warpwise, installed, toolkit_options):
    (include, runtime), libraries, program = toolkit_options, installed / "prefix" / "lib", installed / "transpose"
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "warpwise",
        env=os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")},
    )
    run(
        "cc",
        installed / "user" / "transpose.c",
        "-o",
        program,
        f"-I{include}",
        *flags.split(),
        runtime,
        f"-Wl,-rpath,{libraries}",
    )
    assert warpwise("exec", "--", program).stdout == "1 4 2 5 3 6\n"
