// CUDA 12's form of the calls that differ from CUDA 13's, for libcudart.so.12. The headers at hand declare 13's, so
// these have names of their own in C, and CUDA's in the library.
#include "cuda/runtime/attributes.h"
#include "cuda/runtime/graph.h"
#include "cuda/runtime/memory.h"
#include "cuda/runtime/streams.h"

#include <string.h>

enum { VERSION = 12090, PROPERTIES_BYTES = 1032 };

const cudaError_t bad_shape_error = cudaErrorInvalidConfiguration;

EXPORTED cudaError_t get_version(int *) __asm__("cudaRuntimeGetVersion");
EXPORTED cudaError_t prefetch(const void *, size_t) __asm__("cudaMemPrefetchAsync");
EXPORTED cudaError_t get_edges(Graph *, Node **, Node **, size_t *) __asm__("cudaGraphGetEdges");
EXPORTED cudaError_t get_dependencies(Node *, Node **, size_t *) __asm__("cudaGraphNodeGetDependencies");
EXPORTED cudaError_t get_dependents(Node *, Node **, size_t *) __asm__("cudaGraphNodeGetDependentNodes");
EXPORTED cudaError_t add_edges(Graph *, Node **, Node **, size_t) __asm__("cudaGraphAddDependencies");
EXPORTED cudaError_t remove_edges(Graph *, Node **, Node **, size_t) __asm__("cudaGraphRemoveDependencies");
EXPORTED cudaError_t add_node(Node **, Graph *, Node **, size_t,
                              struct cudaGraphNodeParams *) __asm__("cudaGraphAddNode");
EXPORTED cudaError_t set_tail(cudaStream_t, Node **, size_t, unsigned) __asm__("cudaStreamUpdateCaptureDependencies");

cudaError_t get_version(int *version) { return QUERY(GIVE(version, VERSION)); }
// Also both forms of cudaMemAdvise: the parameters that follow are hints.
cudaError_t prefetch(const void *pointer, size_t bytes) { return CALL(memory_check_managed(pointer, bytes)); }

cudaError_t get_edges(Graph *graph, Node **from, Node **to, size_t *count) {
    return CALL(graph_get_edges(graph, from, to, count));
}
cudaError_t get_dependencies(Node *node, Node **nodes, size_t *count) {
    return CALL(node_get_neighbours(node, false, nodes, count));
}
cudaError_t get_dependents(Node *node, Node **nodes, size_t *count) {
    return CALL(node_get_neighbours(node, true, nodes, count));
}
cudaError_t add_edges(Graph *graph, Node **from, Node **to, size_t count) {
    return CALL(graph_link(graph, from, to, count, true));
}
cudaError_t remove_edges(Graph *graph, Node **from, Node **to, size_t count) {
    return CALL(graph_link(graph, from, to, count, false));
}
cudaError_t add_node(Node **node, Graph *graph, Node **after, size_t count, struct cudaGraphNodeParams *description) {
    return CALL(graph_add_described(node, graph, after, count, description, __builtin_return_address(0)));
}
cudaError_t set_tail(cudaStream_t stream, Node **nodes, size_t count, unsigned flags) {
    return CALL(capture_set_tail(stream, nodes, count, flags));
}

EXPORTED cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                                 unsigned long long *id, Graph **graph, Node *const **tail,
                                                 size_t *count) {
    return CALL(capture_get_info(stream, status, id, graph, tail, count));
}

// CUDA 13 dropped some fields of cudaDeviceProp. The runs between them go back to their old offsets, each after the
// field that was dropped there.
#define RUN(first, last, old_offset, dropped)                                                                          \
    {                                                                                                                  \
        offsetof(struct cudaDeviceProp, first),                                                                        \
            offsetof(struct cudaDeviceProp, last) + sizeof(((struct cudaDeviceProp *)0)->last), old_offset, dropped    \
    }

static const struct {
    size_t start, end, old_offset;
    enum cudaDeviceAttr dropped;
} runs[] = {
    RUN(name, maxGridSize, 0, 0),
    RUN(totalConstMem, texturePitchAlignment, 352, cudaDevAttrClockRate),
    RUN(multiProcessorCount, multiProcessorCount, 388, cudaDevAttrGpuOverlap),
    RUN(integrated, canMapHostMemory, 396, cudaDevAttrKernelExecTimeout),
    RUN(maxTexture1D, maxTexture1DMipmap, 408, cudaDevAttrComputeMode),
    RUN(maxTexture2D, maxSurfaceCubemapLayered, 420, cudaDevAttrMaxTexture1DLinearWidth),
    RUN(surfaceAlignment, unifiedAddressing, 568, 0),
    RUN(memoryBusWidth, localL1CacheSupported, 612, cudaDevAttrMemoryClockRate),
    RUN(sharedMemPerMultiprocessor, hostNativeAtomicSupported, 640, 0),
    RUN(pageableMemoryAccess, cooperativeLaunch, 672, cudaDevAttrSingleToDoublePrecisionPerfRatio),
    RUN(sharedMemPerBlockOptin, unifiedFunctionPointers, 696, 0),
};

static cudaError_t describe(char *properties, int device) {
    struct cudaDeviceProp card;
    cudaError_t status = device_describe(properties ? &card : NULL, device);
    if (status || !properties) return status;
    memset(properties, 0, PROPERTIES_BYTES);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        char *place = properties + runs[i].old_offset;
        memcpy(place, (char *)&card + runs[i].start, runs[i].end - runs[i].start);
        if (runs[i].dropped) memcpy(place - sizeof(int), &(int){device_attribute(runs[i].dropped)}, sizeof(int));
    }
    return cudaSuccess;
}

EXPORTED cudaError_t cudaGetDeviceProperties_v2(void *properties, int device) {
    return QUERY(describe(properties, device));
}
