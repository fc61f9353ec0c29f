// One piece of a stream's work. It runs at once, or is kept in a graph's node to run later.
#pragma once
#include "cuda/runtime/runtime.h"

typedef struct {
    struct cudaKernelNodeParams parameters;
    bool cooperative;
    const void *caller;
} LaunchWork;

typedef struct {
    struct cudaPitchedPtr target;
    struct cudaExtent extent; // its width is in elements
    uint32_t value, element_bytes;
} FillWork;

typedef struct {
    enum cudaGraphNodeType type;
    union {
        LaunchWork launch;
        struct cudaMemcpy3DParms copy;
        FillWork fill;
        struct cudaHostNodeParams host;
        cudaGraph_t child;
        cudaEvent_t event;
        void *memory; // of an allocation or a free
    };
} Work;

// Finds what CUDA would refuse when the work is handed to it, and journals the fault.
cudaError_t work_check(const Work *work);
cudaError_t work_run(const Work *work); // checks it first
// A copy that owns its kernel's arguments or its child graph, and holds on to its memory.
Work work_keep(const Work *work);
void work_release(Work *kept);

// Runs the work, or adds it to the graph that the stream is capturing.
cudaError_t stream_submit(cudaStream_t stream, const Work *work);

extern const cudaError_t bad_shape_error; // of a grid or block; it changed in CUDA 13

cudaError_t launch_check_work(const LaunchWork *launch);
cudaError_t launch_run(const LaunchWork *launch);
void launch_apply_attribute(bool *cooperative, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value);
void **launch_copy_arguments(const LaunchWork *launch); // one block, for free()
size_t parameter_offset(const PtxFunction *kernel, uint32_t index);

cudaError_t copy_check(const struct cudaMemcpy3DParms *copy);
cudaError_t copy_run(const struct cudaMemcpy3DParms *copy);
cudaError_t fill_check(const FillWork *fill);
cudaError_t fill_run(const FillWork *fill);

// Every copy is described as a box. These make the boxes of the simple ones.
struct cudaMemcpy3DParms copy_of_bytes(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);
typedef struct {
    const void *symbol;
    size_t offset;
    const void *other; // the side that is not the symbol
    size_t bytes;
    enum cudaMemcpyKind kind;
    bool to_symbol;
} SymbolCopy;
cudaError_t copy_of_symbol(struct cudaMemcpy3DParms *copy, const SymbolCopy *request);
