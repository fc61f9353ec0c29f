// What a program may ask about a kernel: its attributes, parameters and occupancy.
#include "cuda/runtime/modules.h"
#include "cuda/runtime/work.h"

static uint32_t dynamic_shared_limit(const Function *function) {
    uint32_t used = engine_kernel_info(function->kernel)->static_shared_bytes;
    if (function->shared_limit_is_set) return function->dynamic_shared_limit;
    return GPU_DEFAULT_SHARED_PER_BLOCK - MIN(used, GPU_DEFAULT_SHARED_PER_BLOCK);
}

static size_t constant_bytes(const PtxModule *module) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->space == PTX_CONST) bytes += module->variables[i]->bytes;
    return bytes;
}

static cudaError_t get_attributes(struct cudaFuncAttributes *result, const Function *function) {
    if (!function) return cudaErrorInvalidResourceHandle;
    const KernelInfo *info = engine_kernel_info(function->kernel);
    struct cudaFuncAttributes attributes = {
        .sharedSizeBytes = info->static_shared_bytes,
        .constSizeBytes = constant_bytes(info->function->module),
        .localSizeBytes = info->local_bytes,
        .maxThreadsPerBlock = (int)simulator_max_threads(runtime.gpu, info),
        .numRegs = (int)info->registers,
        .ptxVersion = (int)info->function->module->target,
        .binaryVersion = (int)gpu_architecture(runtime.gpu),
        .maxDynamicSharedSizeBytes = (int)dynamic_shared_limit(function),
        .preferredShmemCarveout = function->carveout,
    };
    return GIVE(result, attributes);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel) {
    return CALL(get_attributes(attributes, function_find(kernel)));
}

static cudaError_t set_attribute(Function *function, enum cudaFuncAttribute attribute, int value) {
    if (!function) return cudaErrorInvalidResourceHandle;
    switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize: {
        uint64_t total = (uint64_t)value + engine_kernel_info(function->kernel)->static_shared_bytes;
        if (value < 0 || total > runtime.gpu->shared_per_block) return cudaErrorInvalidValue;
        function->dynamic_shared_limit = (uint32_t)value;
        function->shared_limit_is_set = true;
        return cudaSuccess;
    }
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < cudaSharedmemCarveoutDefault || value > cudaSharedmemCarveoutMaxShared)
            return cudaErrorInvalidValue;
        function->carveout = value;
        return cudaSuccess;
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth:
        if (value > 1) runtime_refuse("%s asks for thread block clusters, which are not supported", function->name);
        return cudaSuccess;
    default: return check_value(attribute >= cudaFuncAttributeClusterDimMustBeSet && attribute < cudaFuncAttributeMax);
    }
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    return CALL(set_attribute(function_find(kernel), attribute, value));
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value,
                                            int device) {
    return CALL(device ? cudaErrorInvalidDevice : set_attribute(function_find(kernel), attribute, value));
}

// Cache and bank settings are hints, and change no count.
cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference) {
    return CALL(function_find(kernel) ? check_value(preference <= cudaFuncCachePreferEqual)
                                      : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig banks) {
    return CALL(function_find(kernel) ? check_value(banks <= cudaSharedMemBankSizeEightByte)
                                      : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *kernel) {
    return CALL(function_find(kernel) ? GIVE(handle, function_find(kernel)) : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel) {
    return CALL(function_find(kernel) ? GIVE(name, function_find(kernel)->name) : cudaErrorInvalidResourceHandle);
}

size_t parameter_offset(const PtxFunction *kernel, uint32_t index) {
    size_t offset = 0;
    for (uint32_t i = 0; i < index; i++)
        offset = ROUND_UP(offset + kernel->parameters[i]->bytes, MAX(kernel->parameters[i + 1]->alignment, 1));
    return offset;
}

static cudaError_t get_parameter(const Function *function, size_t index, size_t *offset, size_t *bytes) {
    if (!function) return cudaErrorInvalidResourceHandle;
    const PtxFunction *kernel = engine_kernel_info(function->kernel)->function;
    if (index >= kernel->parameter_count) return cudaErrorInvalidValue;
    if (bytes) *bytes = kernel->parameters[index]->bytes;
    return GIVE(offset, parameter_offset(kernel, (uint32_t)index));
}

cudaError_t cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *bytes) {
    return CALL(get_parameter(function_find(kernel), index, offset, bytes));
}

static uint32_t blocks_per_sm(const Function *function, int threads, size_t dynamic_shared) {
    const KernelInfo *info = engine_kernel_info(function->kernel);
    if (dynamic_shared > dynamic_shared_limit(function)) return 0;
    return gpu_blocks_per_sm(runtime.gpu, (uint32_t)threads, info->registers,
                             info->static_shared_bytes + (uint32_t)dynamic_shared);
}

static cudaError_t get_occupancy(int *blocks, const Function *function, int threads, size_t dynamic_shared) {
    if (!function) return cudaErrorInvalidResourceHandle;
    return threads > 0 ? GIVE(blocks, (int)blocks_per_sm(function, threads, dynamic_shared)) : cudaErrorInvalidValue;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
    return CALL(get_occupancy(blocks, function_find(kernel), threads, shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads,
                                                                   size_t shared, unsigned flags) {
    (void)flags;
    return CALL(get_occupancy(blocks, function_find(kernel), threads, shared));
}

static cudaError_t get_spare_shared(size_t *bytes, const Function *function, int blocks, int threads) {
    if (!function) return cudaErrorInvalidResourceHandle;
    if (blocks <= 0 || threads <= 0 || blocks_per_sm(function, threads, 0) < (uint32_t)blocks)
        return cudaErrorInvalidValue;
    // As in CUDA, this leaves the reserved shared memory out of account.
    uint32_t spare =
        runtime.gpu->shared_per_sm / (uint32_t)blocks - engine_kernel_info(function->kernel)->static_shared_bytes;
    size_t fits = MIN(spare, dynamic_shared_limit(function));
    return GIVE(bytes, fits);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks, int threads) {
    return CALL(get_spare_shared(bytes, function_find(kernel), blocks, threads));
}
