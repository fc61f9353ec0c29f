// Every kernel takes the memory and one plan.
#pragma once

#include "kernels.h"

template <class Plan> using Kernel = void (*)(ww_memory, Plan);

template <class Plan>
static cudaError_t launch(Kernel<Plan> kernel, const ww_memory *memory, const Plan *plan, cudaLaunchConfig_t config,
                          bool early = false) {
    const void *const function = reinterpret_cast<const void *>(kernel);
    cudaLaunchAttribute start_early = {};
    start_early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    start_early.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &start_early;
    config.numAttrs = early;

    void *arguments[] = {const_cast<ww_memory *>(memory), const_cast<Plan *>(plan)};
    return cudaLaunchKernelExC(&config, function, arguments);
}

template <class Plan>
static cudaError_t launch_tiled(Kernel<Plan> kernel, const ww_memory *memory, const Plan *plan, cudaStream_t stream,
                                bool early = false) {
    constexpr uint32_t usual_shared_limit = 48 << 10;
    const ww_tiling &tiling = plan->tiling;
    if (tiling.shared_bytes > usual_shared_limit) { // every thread sets the same limit, so they cannot undo each other
        const cudaError_t error =
            cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 tiling.most_shared_bytes);
        if (error) return error;
    }
    return launch(kernel, memory, plan, {tiling.blocks, tiling.threads, tiling.shared_bytes, stream}, early);
}

// Lets the next kernel start, if it was launched early.
static __device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A kernel that was launched early calls this before it touches what the one ahead writes.
static __device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
