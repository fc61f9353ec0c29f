// Instantiating, launching and updating graphs.
#include "cuda/runtime/graph.h"
#include "cuda/runtime/streams.h"

#include <stdlib.h>

// False if there is a cycle.
static bool sort(Graph *graph) {
    size_t count = arrlenu(graph->nodes), *finished = or_out_of_memory(calloc(count + 1, sizeof *finished));
    arrfree(graph->order);
    for (size_t i = 0; i < count; i++)
        if (!arrlenu(graph->nodes[i]->dependencies)) arrput(graph->order, graph->nodes[i]);
    for (size_t i = 0; i < arrlenu(graph->order); i++) {
        Node **next = graph->order[i]->dependents;
        for (size_t j = 0; j < arrlenu(next); j++)
            if (++finished[next[j]->index] == arrlenu(next[j]->dependencies)) arrput(graph->order, next[j]);
    }
    free(finished);
    return arrlenu(graph->order) == count;
}

cudaError_t graph_run(Graph *graph) {
    if (!graph->order && !sort(graph)) return cudaErrorInvalidValue;
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < arrlenu(graph->order) && !status && !runtime.fatal_error; i++)
        if (!graph->order[i]->disabled) status = work_run(&graph->order[i]->work);
    return status;
}

static cudaError_t instantiate(cudaGraphExec_t *exec, const Graph *graph, unsigned long long flags) {
    if (!exec || !handle_is(HANDLE_GRAPH, graph)) return cudaErrorInvalidValue;
    Graph *clone = graph_clone(graph, HANDLE_EXEC);
    clone->flags = flags;
    if (sort(clone)) return GIVE(exec, (cudaGraphExec_t)clone);
    graph_destroy(clone);
    return cudaErrorInvalidValue;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    return CALL(instantiate(exec, graph, flags));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiate(exec, graph, flags);
}
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *parameters) {
    if (!parameters) return CALL(cudaErrorInvalidValue);
    cudaError_t status = cudaGraphInstantiate(exec, graph, parameters->flags);
    parameters->errNode_out = NULL;
    parameters->result_out = status ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
    return status;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    return CALL(handle_is(HANDLE_EXEC, exec) ? (graph_destroy((Graph *)exec), cudaSuccess) : cudaErrorInvalidValue);
}
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags) {
    return CALL(handle_is(HANDLE_EXEC, exec) ? GIVE(flags, ((Graph *)exec)->flags) : cudaErrorInvalidValue);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream) {
    return CALL(check_value(handle_is(HANDLE_EXEC, exec) && stream_find(stream)));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    Work work = {.type = cudaGraphNodeTypeGraph, .child = (Graph *)exec};
    return CALL(handle_is(HANDLE_EXEC, exec) ? stream_submit(stream, &work) : cudaErrorInvalidValue);
}

// Nodes pair up in the order in which they were added.
static enum cudaGraphExecUpdateResult compare(const Graph *exec, const Graph *graph, Node **culprit) {
    if (arrlenu(exec->nodes) != arrlenu(graph->nodes)) return cudaGraphExecUpdateErrorTopologyChanged;
    for (size_t i = 0; i < arrlenu(graph->nodes); i++) {
        const Node *old = exec->nodes[i], *node = *culprit = graph->nodes[i];
        if (old->work.type != node->work.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
        if (arrlenu(old->dependencies) != arrlenu(node->dependencies)) return cudaGraphExecUpdateErrorTopologyChanged;
        for (size_t j = 0; j < arrlenu(node->dependencies); j++)
            if (old->dependencies[j]->index != node->dependencies[j]->index)
                return cudaGraphExecUpdateErrorTopologyChanged;
    }
    *culprit = NULL;
    return cudaGraphExecUpdateSuccess;
}

static cudaError_t update(Graph *exec, const Graph *graph, cudaGraphExecUpdateResultInfo *outcome) {
    if (!handle_is(HANDLE_EXEC, exec) || !handle_is(HANDLE_GRAPH, graph) || !outcome) return cudaErrorInvalidValue;
    *outcome = (cudaGraphExecUpdateResultInfo){0};
    outcome->result = compare(exec, graph, &outcome->errorNode);
    for (size_t i = 0; i < arrlenu(graph->nodes) && !outcome->result; i++)
        if (node_set_work(exec->nodes[i], &graph->nodes[i]->work)) outcome->result = cudaGraphExecUpdateError;
    return outcome->result ? cudaErrorGraphExecUpdateFailure : cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *outcome) {
    return CALL(update((Graph *)exec, graph, outcome));
}

Node *exec_node(cudaGraphExec_t exec, const Node *original) {
    return handle_is(HANDLE_EXEC, exec) ? graph_clone_of((Graph *)exec, original) : NULL;
}

static cudaError_t set_enabled(Node *node, bool enabled) {
    if (node) node->disabled = !enabled;
    return check_value(node != NULL);
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
    return CALL(set_enabled(exec_node(exec, node), enabled));
}
cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *enabled) {
    return CALL(exec_node(exec, node) ? GIVE(enabled, !exec_node(exec, node)->disabled) : cudaErrorInvalidValue);
}
