"""`warpwise exec` on projects with builds of their own."""

import subprocess

import pytest

KERNEL = """
__global__ void spread(float *samples) { samples[threadIdx.x * STRIDE] = 1; }
void run(int threads) {
    float *samples;
    cudaMalloc(&samples, 64 * STRIDE * sizeof(float));
    spread<<<1, threads>>>(samples);
}
"""
MAIN = """
#include <cstdlib>
void run(int threads);
int main(int, char **arguments) { run(atoi(arguments[1])); }
"""
MAKEFILE = """
NVCC = nvcc
CUDA = $(shell dirname $$($(NVCC) -dryrun -c spread.cu 2>&1 | sed -n 's/.* _HERE_=//p'))
test: program
\t./program 64
\t./program 32
program: main.o spread.o linked.o
\t$(CXX) $^ -o $@ -L$(CUDA)/lib64 -lcudart_static -ldl -lrt -lpthread
spread.o: spread.cu
\t$(NVCC) -gencode arch=compute_52,code=sm_52 -G -DSTRIDE=8 -dc $< -o $@
linked.o: spread.o
\t$(NVCC) -arch=sm_52 -dlink $< -o $@
"""
CMAKE = """
cmake_minimum_required(VERSION 3.22)
project(sample LANGUAGES CXX)
set(CMAKE_CUDA_ARCHITECTURES 61)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(kernels STATIC spread.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_compile_definitions(kernels PRIVATE STRIDE=8)
add_executable(program main.cpp)
target_link_libraries(program kernels CUDA::cudart_static)
enable_testing()
add_test(NAME fits COMMAND program 64)
add_test(NAME overruns COMMAND program 65)
"""


@pytest.fixture
def project(tmp_path):
    for name, text in {"spread.cu": KERNEL, "main.cpp": MAIN, "Makefile": MAKEFILE, "CMakeLists.txt": CMAKE}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_make_builds_and_runs_with_one_merged_report(warpwise, project):
    result = warpwise("exec", "--", "make", "-s", "test", cwd=project, env={"MAKEFLAGS": ""})
    assert (result.status, [launch["block"][0] for launch in result.launches]) == (0, [64, 32]), result.stderr
    (finding,) = result.findings
    assert (finding["rule"], finding["file"], finding["array"], finding["launches"]) == (
        "uncoalesced",
        "spread.cu",
        "samples",
        2,
    )


def test_cmake_and_ctest_in_separate_runs(warpwise, project):
    for command in (["cmake", "-S", ".", "-B", "out"], ["cmake", "--build", "out"]):
        step = warpwise("exec", "--", *command, cwd=project)
        assert (step.status, step.launches) == (0, []), step.stderr
    result = warpwise("exec", "--", "ctest", "--test-dir", "out", cwd=project)
    assert (result.status, len(result.launches)) == (1, 2), result.stderr
    assert "store to samples[512]" in result.errors[0]["labels"][0]["text"]


def real_nvcc(warpwise, project):
    log = warpwise("exec", "nvcc", "-dryrun", "-c", "spread.cu", cwd=project).stderr
    return log.split("_HERE_=")[1].splitlines()[0] + "/nvcc"


def test_a_build_that_names_the_real_nvcc(warpwise, project):
    build = [real_nvcc(warpwise, project), "-arch=sm_61", "-DSTRIDE=8", "spread.cu", "main.cpp"]
    # nvcc crashes on the ASan that a sanitized build preloads.
    assert warpwise("exec", "env", "-u", "LD_PRELOAD", *build, cwd=project).status == 0
    (finding,) = warpwise("exec", "./a.out", "64", cwd=project).findings
    assert (finding["rule"], finding["line"], finding["array"]) == ("uncoalesced", 2, "argument 1")


def test_a_program_with_a_static_runtime_is_told_what_to_do(warpwise, project):
    subprocess.run([real_nvcc(warpwise, project), "-DSTRIDE=8", "spread.cu", "main.cpp"], cwd=project, check=True)
    result = warpwise("exec", "./a.out", "64", cwd=project)
    assert result.status == 2
    assert "build it again under `warpwise exec`" in result.stderr


def test_a_call_into_cublas_is_told_what_to_do(check):
    """Whether cuBLAS is installed or not."""
    result = check("#include <cublas_v2.h>\nint main() { cublasHandle_t h; cublasCreate(&h); }", "-lcublas")
    assert result.status == 2
    assert "cublas" in result.report["problems"][-1]
    assert "--launch" in result.report["problems"][-1]


def test_a_missing_command(warpwise):
    result = warpwise("exec", "--", "no-such-command")
    assert result.status == 2
    assert "cannot run no-such-command" in result.stderr
