// usage: opencl_side kernels.h [NAME]. Prints the best seconds of each case whose name contains NAME.
#define CL_TARGET_OPENCL_VERSION 120
#include "cases.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} Device;

static void require(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "opencl_side: could not %s\n", what);
    exit(2);
}

static Device open_device(const char *path) {
    char *source = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    require(file && getdelim(&source, &capacity, '\0', file) > 0, "read the kernels");
    fclose(file);
    cl_platform_id platform;
    cl_device_id id;
    require(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &id, NULL),
            "find an OpenCL CPU device");
    Device device = {.context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL)};
    device.queue = clCreateCommandQueue(device.context, id, 0, NULL);
    device.program = clCreateProgramWithSource(device.context, 1, (const char **)&source, NULL, NULL);
    require(!clBuildProgram(device.program, 1, &id, "", NULL, NULL), "build the kernels");
    free(source);
    return device;
}

// `host` holds the three arrays, one after another.
static double best_time(Device device, const char *name, char *host, size_t bytes, const size_t threads[2],
                        const size_t block[2], int launches) {
    cl_kernel kernel = clCreateKernel(device.program, name, NULL);
    cl_mem arrays[3];
    for (cl_uint k = 0; k < 3; k++) {
        arrays[k] = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, bytes, host + k * bytes, NULL);
        clSetKernelArg(kernel, k, sizeof(cl_mem), &arrays[k]);
    }
    double best = 1e9;
    for (int run = 0; run < RUNS; run++) {
        double start = seconds();
        for (int k = 0; k < launches; k++)
            require(!clEnqueueNDRangeKernel(device.queue, kernel, 2, NULL, threads, block, 0, NULL, NULL), "launch");
        require(!clFinish(device.queue), "finish");
        double took = seconds() - start;
        if (took < best) best = took;
    }
    for (int k = 0; k < 3; k++) clReleaseMemObject(arrays[k]);
    clReleaseKernel(kernel);
    return best;
}

int main(int argc, char **argv) {
    require(argc > 1, "tell where the kernels are");
    Device device = open_device(argv[1]);
    void *host = malloc(sizeof(double) * 3 * ELEMENTS);
    require(host != NULL, "allocate the inputs");
#define X(kernel, T, grid_x, grid_y, block_x, block_y, launches)                                                       \
    if (argc < 3 || strstr(#kernel, argv[2])) {                                                                        \
        uint64_t state = 1;                                                                                            \
        for (int k = 0; k < 3 * ELEMENTS; k++) ((T *)host)[k] = (T)next_input(&state);                                 \
        size_t block[] = {block_x, block_y}, threads[] = {block[0] * (grid_x), block[1] * (grid_y)};                   \
        printf("%s %.6f\n", #kernel,                                                                                   \
               best_time(device, #kernel, host, sizeof(T) * ELEMENTS, threads, block, launches));                      \
    }
    CASES(X)
    free(host);
}
