#include "run.h"

#include "kernels.h"
#include "planner.h"

static cudaError_t launch(const ww_product_plan *plan, const ww_memory *memory, const ww_queue *queue) {
    cudaError_t error;
    if (plan->method == WW_TENSOR_CORES) {
        error = ww_launch_packing(plan, memory, queue->stream);
        if (!error) error = ww_launch_tensor_product(plan, memory, queue->stream);
        if (!error) error = ww_launch_repair(plan, memory, queue->stream, true);
    } else {
        error = ww_launch_plain_product(plan, memory, queue->stream, queue->overlaps_launches);
    }
    if (error || plan->splits == 1) return error;
    return ww_launch_split_sum(plan, memory, queue->stream, queue->overlaps_launches);
}

ww_status ww_run_product_plan(const ww_product_plan *plan, ww_memory memory, const ww_queue *queue) {
    ww_status status = plan->scratch_bytes ? ww_borrow(&memory.scratch, plan->scratch_bytes, queue) : WW_OK;
    if (!status) status = ww_cuda_status(launch(plan, &memory, queue), "launching a kernel");
    ww_release(memory.scratch, queue);
    return status;
}

static ww_status run_with(const ww_product *product, ww_memory memory, ww_product_means means, const ww_queue *queue) {
    ww_product_plan plan;
    if (ww_plan_product(&plan, product, means)) {
        const ww_status status = ww_run_product_plan(&plan, memory, queue);
        if (status != WW_ERROR_MEMORY || !plan.scratch_bytes) return status;
        means.scratch = false;
        return run_with(product, memory, means, queue);
    }
    ww_product halves[2];
    int64_t offsets[WW_OPERANDS];
    ww_halve_product(halves, offsets, product);
    const ww_status status = run_with(&halves[0], memory, means, queue);
    for (int k = 0; k < WW_OPERANDS; k++) memory.origin[k] += offsets[k] * (int64_t)sizeof(float);
    return status ? status : run_with(&halves[1], memory, means, queue);
}

ww_status ww_run_product(const ww_product *product, ww_memory memory, const ww_queue *queue) {
    static _Thread_local int known_device = -1;
    static _Thread_local bool tensor_cores;
    if (known_device != queue->device) tensor_cores = ww_runs_tensor_product();
    known_device = queue->device;
    return run_with(product, memory, (ww_product_means){queue->gpu.multiprocessors, tensor_cores, true}, queue);
}
