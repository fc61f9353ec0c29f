// For each type of node: adding one, reading its parameters, and setting them in a graph or in an executable graph.
#include "cuda/runtime/graph.h"
#include "cuda/runtime/memory.h"
#include "cuda/runtime/modules.h"

typedef struct cudaMemcpy3DParms Copy;
typedef enum cudaMemcpyKind Kind;

// Work made from a call's parameters, or the reason why they make none.
typedef struct {
    cudaError_t status;
    Work work;
} Made;

static const Made invalid = {.status = cudaErrorInvalidValue};

static cudaError_t add(Node **node, Graph *graph, Node *const *after, size_t count, Made made) {
    return made.status ? made.status : graph_add(node, graph, after, count, &made.work);
}

static cudaError_t set(Node *node, Made made) { return made.status ? made.status : node_set_work(node, &made.work); }

static bool has_type(const Node *node, enum cudaGraphNodeType type) {
    return handle_is(HANDLE_NODE, node) && node->work.type == type;
}

// ---- Kernels ----

// A node keeps its attributes when its parameters change. `old` may be NULL.
static Made kernel_work(const struct cudaKernelNodeParams *parameters, const Node *old, const void *caller) {
    if (!parameters) return invalid;
    bool cooperative = has_type(old, cudaGraphNodeTypeKernel) && old->work.launch.cooperative;
    return (Made){.work = {.type = cudaGraphNodeTypeKernel, .launch = {*parameters, cooperative, caller}}};
}

cudaError_t cudaGraphAddKernelNode(Node **node, Graph *graph, Node *const *after, size_t count,
                                   const struct cudaKernelNodeParams *parameters) {
    return CALL(add(node, graph, after, count, kernel_work(parameters, NULL, __builtin_return_address(0))));
}
cudaError_t cudaGraphKernelNodeSetParams(Node *node, const struct cudaKernelNodeParams *parameters) {
    return CALL(set(node, kernel_work(parameters, node, __builtin_return_address(0))));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, Node *node,
                                             const struct cudaKernelNodeParams *parameters) {
    return CALL(set(exec_node(exec, node), kernel_work(parameters, node, __builtin_return_address(0))));
}

static struct cudaKernelNodeParams kernel_parameters(const Node *node) {
    struct cudaKernelNodeParams parameters = node->work.launch.parameters;
    const Function *function = function_find(parameters.func);
    if (function) parameters.func = (void *)function->host_address;
    return parameters;
}

cudaError_t cudaGraphKernelNodeGetParams(Node *node, struct cudaKernelNodeParams *parameters) {
    return CALL(has_type(node, cudaGraphNodeTypeKernel) ? GIVE(parameters, kernel_parameters(node))
                                                        : cudaErrorInvalidValue);
}

static cudaError_t set_kernel_attribute(Node *node, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value) {
    if (!has_type(node, cudaGraphNodeTypeKernel) || !value) return cudaErrorInvalidValue;
    launch_apply_attribute(&node->work.launch.cooperative, id, value);
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetAttribute(Node *node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue *value) {
    return CALL(set_kernel_attribute(node, id, value));
}

// ---- Copies ----

static Made copy_work(const Copy *copy) {
    return copy ? (Made){.work = {.type = cudaGraphNodeTypeMemcpy, .copy = *copy}} : invalid;
}

static Made bytes_work(void *to, const void *from, size_t bytes, Kind kind) {
    Copy copy = copy_of_bytes(to, from, bytes, kind);
    return copy_work(&copy);
}

static Made symbol_work(bool to_symbol, const void *symbol, const void *other, size_t bytes, size_t offset, Kind kind) {
    Made made = {.work.type = cudaGraphNodeTypeMemcpy};
    made.status = copy_of_symbol(&made.work.copy, &(SymbolCopy){symbol, offset, other, bytes, kind, to_symbol});
    return made;
}

cudaError_t cudaGraphAddMemcpyNode(Node **node, Graph *graph, Node *const *after, size_t count, const Copy *copy) {
    return CALL(add(node, graph, after, count, copy_work(copy)));
}
cudaError_t cudaGraphMemcpyNodeSetParams(Node *node, const Copy *copy) { return CALL(set(node, copy_work(copy))); }
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, Node *node, const Copy *copy) {
    return CALL(set(exec_node(exec, node), copy_work(copy)));
}
cudaError_t cudaGraphMemcpyNodeGetParams(Node *node, Copy *copy) {
    return CALL(has_type(node, cudaGraphNodeTypeMemcpy) ? GIVE(copy, node->work.copy) : cudaErrorInvalidValue);
}

cudaError_t cudaGraphAddMemcpyNode1D(Node **node, Graph *graph, Node *const *after, size_t count, void *to,
                                     const void *from, size_t bytes, Kind kind) {
    return CALL(add(node, graph, after, count, bytes_work(to, from, bytes, kind)));
}
cudaError_t cudaGraphMemcpyNodeSetParams1D(Node *node, void *to, const void *from, size_t bytes, Kind kind) {
    return CALL(set(node, bytes_work(to, from, bytes, kind)));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, Node *node, void *to, const void *from,
                                               size_t bytes, Kind kind) {
    return CALL(set(exec_node(exec, node), bytes_work(to, from, bytes, kind)));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(Node **node, Graph *graph, Node *const *after, size_t count,
                                           const void *symbol, const void *from, size_t bytes, size_t offset,
                                           Kind kind) {
    return CALL(add(node, graph, after, count, symbol_work(true, symbol, from, bytes, offset, kind)));
}
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(Node *node, const void *symbol, const void *from, size_t bytes,
                                                 size_t offset, Kind kind) {
    return CALL(set(node, symbol_work(true, symbol, from, bytes, offset, kind)));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, Node *node, const void *symbol,
                                                     const void *from, size_t bytes, size_t offset, Kind kind) {
    return CALL(set(exec_node(exec, node), symbol_work(true, symbol, from, bytes, offset, kind)));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(Node **node, Graph *graph, Node *const *after, size_t count, void *to,
                                             const void *symbol, size_t bytes, size_t offset, Kind kind) {
    return CALL(add(node, graph, after, count, symbol_work(false, symbol, to, bytes, offset, kind)));
}
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(Node *node, void *to, const void *symbol, size_t bytes,
                                                   size_t offset, Kind kind) {
    return CALL(set(node, symbol_work(false, symbol, to, bytes, offset, kind)));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, Node *node, void *to, const void *symbol,
                                                       size_t bytes, size_t offset, Kind kind) {
    return CALL(set(exec_node(exec, node), symbol_work(false, symbol, to, bytes, offset, kind)));
}

// ---- Fills ----

static Made fill_work(const struct cudaMemsetParams *given) {
    if (!given) return invalid;
    FillWork fill = {.target = {given->dst, given->height > 1 ? given->pitch : 0, given->width, given->height},
                     .extent = {given->width, given->height, 1},
                     .value = given->value,
                     .element_bytes = given->elementSize};
    return (Made){.work = {.type = cudaGraphNodeTypeMemset, .fill = fill}};
}

static struct cudaMemsetParams fill_parameters(const FillWork *fill) {
    return (struct cudaMemsetParams){fill->target.ptr,    fill->target.pitch, fill->value,
                                     fill->element_bytes, fill->extent.width, fill->extent.height};
}

cudaError_t cudaGraphAddMemsetNode(Node **node, Graph *graph, Node *const *after, size_t count,
                                   const struct cudaMemsetParams *fill) {
    return CALL(add(node, graph, after, count, fill_work(fill)));
}
cudaError_t cudaGraphMemsetNodeSetParams(Node *node, const struct cudaMemsetParams *fill) {
    return CALL(set(node, fill_work(fill)));
}
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, Node *node, const struct cudaMemsetParams *fill) {
    return CALL(set(exec_node(exec, node), fill_work(fill)));
}
cudaError_t cudaGraphMemsetNodeGetParams(Node *node, struct cudaMemsetParams *fill) {
    return CALL(has_type(node, cudaGraphNodeTypeMemset) ? GIVE(fill, fill_parameters(&node->work.fill))
                                                        : cudaErrorInvalidValue);
}

// ---- Host functions, child graphs and empty nodes ----

static Made host_work(const struct cudaHostNodeParams *host) {
    return host ? (Made){.work = {.type = cudaGraphNodeTypeHost, .host = *host}} : invalid;
}

cudaError_t cudaGraphAddHostNode(Node **node, Graph *graph, Node *const *after, size_t count,
                                 const struct cudaHostNodeParams *host) {
    return CALL(add(node, graph, after, count, host_work(host)));
}
cudaError_t cudaGraphHostNodeSetParams(Node *node, const struct cudaHostNodeParams *host) {
    return CALL(set(node, host_work(host)));
}
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, Node *node, const struct cudaHostNodeParams *host) {
    return CALL(set(exec_node(exec, node), host_work(host)));
}
cudaError_t cudaGraphHostNodeGetParams(Node *node, struct cudaHostNodeParams *host) {
    return CALL(has_type(node, cudaGraphNodeTypeHost) ? GIVE(host, node->work.host) : cudaErrorInvalidValue);
}

static Made child_work(Graph *child) { return (Made){.work = {.type = cudaGraphNodeTypeGraph, .child = child}}; }
static Made empty_work(void) { return (Made){.work.type = cudaGraphNodeTypeEmpty}; }

cudaError_t cudaGraphAddChildGraphNode(Node **node, Graph *graph, Node *const *after, size_t count, Graph *child) {
    return CALL(add(node, graph, after, count, child_work(child)));
}
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, Node *node, Graph *child) {
    return CALL(set(exec_node(exec, node), child_work(child)));
}
cudaError_t cudaGraphChildGraphNodeGetGraph(Node *node, Graph **child) {
    return CALL(has_type(node, cudaGraphNodeTypeGraph) ? GIVE(child, node->work.child) : cudaErrorInvalidValue);
}
cudaError_t cudaGraphAddEmptyNode(Node **node, Graph *graph, Node *const *after, size_t count) {
    return CALL(add(node, graph, after, count, empty_work()));
}

// ---- Events ----

static Made record_work(cudaEvent_t event) {
    return (Made){.work = {.type = cudaGraphNodeTypeEventRecord, .event = event}};
}
static Made wait_work(cudaEvent_t event) {
    return (Made){.work = {.type = cudaGraphNodeTypeWaitEvent, .event = event}};
}

cudaError_t cudaGraphAddEventRecordNode(Node **node, Graph *graph, Node *const *after, size_t count,
                                        cudaEvent_t event) {
    return CALL(add(node, graph, after, count, record_work(event)));
}
cudaError_t cudaGraphEventRecordNodeSetEvent(Node *node, cudaEvent_t event) {
    return CALL(set(node, record_work(event)));
}
cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, Node *node, cudaEvent_t event) {
    return CALL(set(exec_node(exec, node), record_work(event)));
}
cudaError_t cudaGraphEventRecordNodeGetEvent(Node *node, cudaEvent_t *event) {
    return CALL(has_type(node, cudaGraphNodeTypeEventRecord) ? GIVE(event, node->work.event) : cudaErrorInvalidValue);
}

cudaError_t cudaGraphAddEventWaitNode(Node **node, Graph *graph, Node *const *after, size_t count, cudaEvent_t event) {
    return CALL(add(node, graph, after, count, wait_work(event)));
}
cudaError_t cudaGraphEventWaitNodeSetEvent(Node *node, cudaEvent_t event) { return CALL(set(node, wait_work(event))); }
cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, Node *node, cudaEvent_t event) {
    return CALL(set(exec_node(exec, node), wait_work(event)));
}
cudaError_t cudaGraphEventWaitNodeGetEvent(Node *node, cudaEvent_t *event) {
    return CALL(has_type(node, cudaGraphNodeTypeWaitEvent) ? GIVE(event, node->work.event) : cudaErrorInvalidValue);
}

// ---- Memory ----

static Made allocation_work(void **pointer, size_t bytes) {
    Made made = {.status = memory_allocate(pointer, bytes, MEMORY_DEVICE, NULL),
                 .work.type = cudaGraphNodeTypeMemAlloc};
    made.work.memory = *pointer;
    return made;
}

static Made free_work(void *pointer) { return (Made){.work = {.type = cudaGraphNodeTypeMemFree, .memory = pointer}}; }

cudaError_t cudaGraphAddMemAllocNode(Node **node, Graph *graph, Node *const *after, size_t count,
                                     struct cudaMemAllocNodeParams *request) {
    return CALL(add(node, graph, after, count, request ? allocation_work(&request->dptr, request->bytesize) : invalid));
}
cudaError_t cudaGraphAddMemFreeNode(Node **node, Graph *graph, Node *const *after, size_t count, void *pointer) {
    return CALL(add(node, graph, after, count, free_work(pointer)));
}

// ---- Any type, from one description ----

// The second versions of the kernel, fill and host structs only repeat the first.
static Made described_work(struct cudaGraphNodeParams *given, const Node *old, const void *caller) {
    if (!given) return invalid;
    switch (given->type) {
    case cudaGraphNodeTypeKernel: return kernel_work((const void *)&given->kernel, old, caller);
    case cudaGraphNodeTypeMemcpy: return copy_work(&given->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return fill_work((const void *)&given->memset);
    case cudaGraphNodeTypeHost: return host_work((const void *)&given->host);
    case cudaGraphNodeTypeGraph: return child_work(given->graph.graph);
    case cudaGraphNodeTypeEmpty: return empty_work();
    case cudaGraphNodeTypeWaitEvent: return wait_work(given->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return record_work(given->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: return allocation_work(&given->alloc.dptr, given->alloc.bytesize);
    case cudaGraphNodeTypeMemFree: return free_work(given->free.dptr);
    default: runtime_refuse("conditional and semaphore nodes in graphs are not supported");
    }
}

cudaError_t graph_add_described(Node **node, Graph *graph, Node *const *after, size_t count,
                                struct cudaGraphNodeParams *description, const void *caller) {
    return add(node, graph, after, count, described_work(description, NULL, caller));
}
cudaError_t cudaGraphNodeSetParams(Node *node, struct cudaGraphNodeParams *description) {
    return CALL(set(node, described_work(description, node, __builtin_return_address(0))));
}
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, Node *node, struct cudaGraphNodeParams *description) {
    return CALL(set(exec_node(exec, node), described_work(description, node, __builtin_return_address(0))));
}
