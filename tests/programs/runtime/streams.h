#pragma once
#include "show.h"

inline void count_call(void *count) { ++*(int *)count; }
inline void count_callback(cudaStream_t, cudaError_t status, void *count) { *(int *)count += 10 + status; }

inline void streams() {
    cudaStream_t stream;
    cudaEvent_t start, stop, untimed;
    int least, greatest, priority, calls = 0;
    unsigned flags;
    float elapsed = 0;
    MUST(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    SHOW(cudaStreamCreateWithFlags(&stream, 8));
    SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    MUST(cudaStreamGetPriority(stream, &priority));
    MUST(cudaStreamGetFlags(stream, &flags));
    VALUE(least), VALUE(greatest), VALUE(priority), VALUE(flags);
    MUST(cudaEventCreate(&start));
    MUST(cudaEventCreate(&stop));
    SHOW(cudaEventCreateWithFlags(&untimed, 64));
    MUST(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&elapsed, start, stop));
    SHOW(cudaEventRecord(nullptr, stream));
    MUST(cudaEventRecord(start, stream));
    MUST(cudaLaunchHostFunc(stream, count_call, &calls));
    MUST(cudaStreamAddCallback(stream, count_callback, &calls, 0));
    MUST(cudaEventRecord(untimed, stream));
    MUST(cudaEventRecord(stop, stream));
    SHOW(cudaEventSynchronize(stop));
    SHOW(cudaEventElapsedTime(&elapsed, start, untimed));
    SHOW(cudaEventElapsedTime(&elapsed, start, stop));
    VALUE(elapsed > 0), VALUE(calls);
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaStreamDestroy(0));
    SHOW(cudaEventDestroy(nullptr));
    SHOW(cudaEventDestroy(start));
    SHOW(cudaStreamDestroy(stream));
}

inline void print_shape(cudaGraph_t graph) {
    size_t nodes = 0, roots = 0, edges = 0;
    MUST(cudaGraphGetNodes(graph, nullptr, &nodes));
    MUST(cudaGraphGetRootNodes(graph, nullptr, &roots));
    MUST(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    printf("%zu nodes, %zu roots, %zu edges\n", nodes, roots, edges);
}

inline cudaGraph_t capture_diamond(cudaStream_t stream, cudaStream_t side, int *data, int addend) {
    cudaEvent_t event;
    cudaGraph_t graph = nullptr;
    int *scratch;
    MUST(cudaEventCreate(&event));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale_add<<<1, 2, 0, stream>>>(data, 2, addend);
    MUST(cudaEventRecord(event, stream));
    MUST(cudaStreamWaitEvent(side, event));
    scale_add<<<1, 1, 0, stream>>>(data, 1, 100);
    scale_add<<<1, 1, 0, side>>>(data + 1, 1, 1000);
    MUST(cudaEventRecord(event, side));
    MUST(cudaStreamWaitEvent(stream, event));
    if (addend == 0)
        MUST(cudaMallocAsync(&scratch, 8, stream));
    else
        scratch = data + 4;
    MUST(cudaMemcpyAsync(scratch, data, 8, cudaMemcpyDeviceToDevice, stream));
    MUST(cudaMemcpyAsync(data + 2, scratch, 8, cudaMemcpyDeviceToDevice, stream));
    if (addend == 0) MUST(cudaFreeAsync(scratch, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaEventDestroy(event));
    print_shape(graph);
    return graph;
}

inline void capture() {
    cudaStream_t stream, side;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t event;
    cudaGraphExecUpdateResultInfo update;
    cudaStreamCaptureStatus status;
    int *data = device_zeros<int>(6);
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamCreate(&side));
    MUST(cudaEventCreate(&event));
    SHOW(cudaGraphInstantiate(&exec, graph = capture_diamond(stream, side, data, 1)));
    SHOW(cudaGraphDestroy(graph));
    print_device("captured", data, 4);
    SHOW(cudaGraphLaunch(exec, stream));
    SHOW(cudaGraphExecUpdate(exec, capture_diamond(stream, side, data, 5), &update));
    SHOW(cudaGraphLaunch(exec, stream));
    print_device("updated", data, 4);
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphExecUpdate(exec, graph, &update));
    VALUE(update.result);
    SHOW(cudaGraphInstantiate(&exec, capture_diamond(stream, side, data, 0)));
    for (int i = 0; i < 2; i++) SHOW(cudaGraphLaunch(exec, stream));
    print_device("with scratch", data, 4);
    SHOW(cudaGraphExecDestroy(exec));

    SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(stream, &graph));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamSynchronize(stream));
    MUST(cudaStreamIsCapturing(stream, &status));
    VALUE(status);
    LAUNCH(scale_add<<<1, 1, 0, stream>>>(data, 1, 1));
    SHOW(cudaStreamEndCapture(stream, &graph));

    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cudaEventRecord(event, stream));
    MUST(cudaStreamWaitEvent(side, event));
    scale_add<<<1, 1, 0, side>>>(data, 1, 1);
    SHOW(cudaStreamEndCapture(stream, &graph));

    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaMalloc(&data, 4));
    SHOW(cudaStreamEndCapture(stream, &graph));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    SHOW(cudaMalloc(&data, 4));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaStreamEndCapture(stream, &graph));
}

inline void graph_nodes() {
    cudaGraph_t graph, outer;
    cudaGraphExec_t exec;
    cudaGraphNode_t fill, kernel, copy, host, child;
    int *data = device_zeros<int>(4), *result, factor = 3, addend = 1, calls = 0;
    MUST(cudaMallocHost(&result, 16));
    void *arguments[] = {&data, &factor, &addend};
    cudaKernelNodeParams launch = {(void *)scale_add, 1, 4, 0, arguments};
    cudaMemsetParams values = {data, 0, 70000, 4, 3, 1};
    cudaHostNodeParams call = {count_call, &calls};
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, result, data, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
    SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &values));
    SHOW(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
    print_shape(graph);
    factor = 5;
    SHOW(cudaGraphInstantiate(&exec, graph));
    auto run = [&](const char *name) {
        MUST(cudaGraphLaunch(exec, 0));
        MUST(cudaStreamSynchronize(0));
        printf("%s: %d %d, %d calls\n", name, result[0], result[3], calls);
    };
    run("as added");
    SHOW(cudaGraphExecKernelNodeSetParams(exec, kernel, &launch));
    run("with new arguments");
    SHOW(cudaGraphNodeSetEnabled(exec, kernel, 0));
    run("without the kernel");
    MUST(cudaGraphKernelNodeGetParams(kernel, &launch));
    VALUE(*(int *)launch.kernelParams[1]), VALUE(launch.func == (void *)scale_add);
    MUST(cudaGraphCreate(&outer, 0));
    SHOW(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
    SHOW(cudaGraphInstantiate(&exec, outer));
    run("as a child");
    launch.blockDim = 2000;
    SHOW(cudaGraphAddKernelNode(&child, graph, nullptr, 0, &launch));
    SHOW(cudaGraphAddDependencies(graph, &host, &fill, nullptr, 1));
    SHOW(cudaGraphInstantiate(&exec, graph));
    SHOW(cudaGraphDestroyNode(copy));
    print_shape(graph);
}

// One graph allocates and another frees, in turns.
inline void graph_memory() {
    cudaGraph_t graph;
    cudaGraphExec_t allocate, release;
    cudaGraphNode_t node;
    cudaMemAllocNodeParams request = {
        {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}}};
    request.bytesize = 8;
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &request));
    SHOW(cudaGraphInstantiate(&allocate, graph));
    SHOW(cudaGraphLaunch(allocate, 0));
    SHOW(cudaFreeAsync(request.dptr, 0));
    MUST(cudaGraphCreate(&graph, 0));
    SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, request.dptr));
    SHOW(cudaGraphInstantiate(&release, graph));
    for (int round = 1; round <= 2; round++) {
        SHOW(cudaGraphLaunch(allocate, 0));
        SHOW(cudaMemsetAsync(request.dptr, round, 8, 0));
        print_device("bytes", (char *)request.dptr, 2);
        SHOW(cudaGraphLaunch(release, 0));
    }
}
