#include "cuda/runtime/work.h"

#include "cuda/runtime/graph.h"
#include "cuda/runtime/memory.h"
#include "cuda/runtime/streams.h"

#include <stdlib.h>

cudaError_t work_check(const Work *work) {
    switch (work->type) {
    case cudaGraphNodeTypeKernel: return launch_check_work(&work->launch);
    case cudaGraphNodeTypeMemcpy: return copy_check(&work->copy);
    case cudaGraphNodeTypeMemset: return fill_check(&work->fill);
    case cudaGraphNodeTypeHost: return check_value(work->host.fn != NULL);
    case cudaGraphNodeTypeGraph:
        return check_value(handle_is(HANDLE_GRAPH, work->child) || handle_is(HANDLE_EXEC, work->child));
    case cudaGraphNodeTypeWaitEvent:
    case cudaGraphNodeTypeEventRecord: return check_value(handle_is(HANDLE_EVENT, work->event));
    case cudaGraphNodeTypeMemFree:
        return memory_is_held(work->memory) ? cudaSuccess : memory_check_free(work->memory, false);
    default: return cudaSuccess;
    }
}

// The function may wait for another host thread, which may be calling the runtime.
static cudaError_t call_host(struct cudaHostNodeParams host) {
    if (!host.fn) return cudaErrorInvalidValue;
    runtime_unlock();
    host.fn(host.userData);
    runtime_lock();
    return cudaSuccess;
}

cudaError_t work_run(const Work *work) {
    switch (work->type) {
    case cudaGraphNodeTypeKernel: return launch_run(&work->launch);
    case cudaGraphNodeTypeMemcpy: return copy_run(&work->copy);
    case cudaGraphNodeTypeMemset: return fill_run(&work->fill);
    case cudaGraphNodeTypeHost: return call_host(work->host);
    case cudaGraphNodeTypeGraph: return graph_run(work->child);
    case cudaGraphNodeTypeEventRecord: return event_stamp(work->event);
    case cudaGraphNodeTypeMemAlloc: memory_revive(work->memory); return cudaSuccess;
    case cudaGraphNodeTypeMemFree: return memory_free(work->memory, false);
    default: return cudaSuccess;
    }
}

Work work_keep(const Work *work) {
    Work kept = *work;
    if (work->type == cudaGraphNodeTypeKernel) {
        kept.launch.parameters.kernelParams = launch_copy_arguments(&work->launch);
        kept.launch.parameters.extra = NULL;
    }
    if (work->type == cudaGraphNodeTypeGraph) kept.child = graph_clone(work->child, HANDLE_GRAPH);
    if (work->type == cudaGraphNodeTypeMemAlloc) memory_hold(work->memory);
    return kept;
}

void work_release(Work *kept) {
    if (kept->type == cudaGraphNodeTypeKernel) free((void *)kept->launch.parameters.kernelParams);
    if (kept->type == cudaGraphNodeTypeGraph) graph_destroy(kept->child);
    if (kept->type == cudaGraphNodeTypeMemAlloc) memory_let_go(kept->memory);
}
