#include "cuda/runtime/memory.h"

#include "cuda/runtime/streams.h"

enum { PITCH_ALIGNMENT = 512 };

typedef struct {
    void *key;
    size_t bytes;
    MemoryKind kind;
    unsigned host_flags, holders;
    bool freed; // while a graph holds it
    Pool *pool;
} Allocation;

static Allocation *allocations;

cudaError_t memory_allocate(void **pointer, size_t bytes, MemoryKind kind, Pool *pool) {
    if (!pointer) return cudaErrorInvalidValue;
    *pointer = NULL;
    if (bytes == 0) return cudaSuccess;
    if (bytes <= runtime.gpu->memory_bytes) *pointer = (void *)engine_allocate(runtime.engine, bytes, kind);
    if (!*pointer) return cudaErrorMemoryAllocation;
    hmputs(allocations, ((Allocation){.key = *pointer, .bytes = bytes, .kind = kind, .pool = pool}));
    if (pool) {
        pool->used += bytes;
        pool->most_used = MAX(pool->most_used, pool->used);
        pool->most_reserved = MAX(pool->most_reserved, pool->used);
    }
    return cudaSuccess;
}

bool memory_find(const void *pointer, MemoryInfo *info) {
    return engine_find(runtime.engine, (uintptr_t)pointer, info) && !info->freed &&
           (uintptr_t)pointer - info->address < info->bytes;
}

static const char *why_not_freeable(const void *pointer, bool pinned) {
    MemoryInfo info;
    if (!engine_find(runtime.engine, (uintptr_t)pointer, &info) || info.kind == MEMORY_REGISTERED)
        return pinned ? "the pointer is not from cudaMallocHost or cudaHostAlloc"
                      : "the pointer is not from cudaMalloc";
    if (info.address != (uintptr_t)pointer) return "the pointer is not the start of its allocation";
    if (info.freed) return "the allocation was already freed";
    if (info.symbol) return "the pointer is the address of a __device__ variable";
    if (info.kind == MEMORY_HEAP) return "the pointer is from malloc in a kernel, and only a kernel can free it";
    if (pinned == (info.kind == MEMORY_PINNED)) return "the allocation was already freed";
    return pinned ? "this is device memory, which cudaFree frees"
                  : "this is pinned host memory, which cudaFreeHost frees";
}

cudaError_t memory_check_free(void *pointer, bool pinned) {
    const Allocation *allocation = hmgetp_null(allocations, pointer);
    bool live = allocation && !allocation->freed && allocation->kind != MEMORY_REGISTERED;
    if (!pointer || (live && pinned == (allocation->kind == MEMORY_PINNED))) return cudaSuccess;
    simulator_host_fault(runtime.simulator, (FaultRecord){.kind = FAULT_INVALID_FREE,
                                                          .detail = why_not_freeable(pointer, pinned),
                                                          .offset = (int64_t)pointer});
    return cudaErrorInvalidValue;
}

static void release(Allocation *allocation) {
    void *pointer = allocation->key;
    if (allocation->pool) allocation->pool->used -= allocation->bytes;
    engine_free(runtime.engine, (uintptr_t)pointer);
    (void)hmdel(allocations, pointer);
}

cudaError_t memory_free(void *pointer, bool pinned) {
    cudaError_t status = memory_check_free(pointer, pinned);
    if (status || !pointer) return status;
    Allocation *allocation = hmgetp(allocations, pointer);
    allocation->freed = true;
    if (!allocation->holders) release(allocation);
    return cudaSuccess;
}

void memory_hold(void *pointer) {
    Allocation *allocation = hmgetp_null(allocations, pointer);
    if (allocation) allocation->holders++;
}

bool memory_is_held(void *pointer) {
    const Allocation *allocation = hmgetp_null(allocations, pointer);
    return allocation && allocation->holders;
}

void memory_let_go(void *pointer) {
    Allocation *allocation = hmgetp_null(allocations, pointer);
    if (allocation && --allocation->holders == 0 && allocation->freed) release(allocation);
}

void memory_revive(void *pointer) {
    Allocation *allocation = hmgetp_null(allocations, pointer);
    if (allocation) allocation->freed = false;
}

void memory_leave_pool(const Pool *pool) {
    for (size_t i = 0; i < hmlenu(allocations); i++)
        if (allocations[i].pool == pool) allocations[i].pool = NULL;
}

void memory_reset(void) {
    while (hmlenu(allocations)) release(&allocations[hmlenu(allocations) - 1]);
}

static cudaError_t allocate_now(void **pointer, size_t bytes, MemoryKind kind) {
    cudaError_t status = capture_check_unsafe_call();
    return status ? status : memory_allocate(pointer, bytes, kind, NULL);
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) { return CALL(allocate_now(pointer, bytes, MEMORY_DEVICE)); }
cudaError_t cudaFree(void *pointer) { return CALL(memory_free(pointer, false)); }
cudaError_t cudaFreeHost(void *pointer) { return CALL(memory_free(pointer, true)); }

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    bool known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost;
    return CALL(known ? allocate_now(pointer, bytes, MEMORY_MANAGED) : cudaErrorInvalidValue);
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, size_t width, size_t height, size_t depth) {
    size_t bytes;
    if (!pitch) return cudaErrorInvalidValue;
    *pitch = ROUND_UP(width, PITCH_ALIGNMENT);
    if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes) ||
        __builtin_mul_overflow(bytes, depth, &bytes))
        return cudaErrorMemoryAllocation;
    return allocate_now(pointer, bytes, MEMORY_DEVICE);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    return CALL(allocate_rows(pointer, pitch, width, height, 1));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent) {
    if (!box) return CALL(cudaErrorInvalidValue);
    *box = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return CALL(allocate_rows(&box->ptr, &box->pitch, extent.width, extent.height, extent.depth));
}

static cudaError_t allocate_pinned(void **pointer, size_t bytes, unsigned flags) {
    if (flags > (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
        return cudaErrorInvalidValue;
    cudaError_t status = allocate_now(pointer, bytes, MEMORY_PINNED);
    if (!status && *pointer) hmgetp(allocations, *pointer)->host_flags = flags;
    return status;
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return CALL(allocate_pinned(pointer, bytes, 0)); }
cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    return CALL(allocate_pinned(pointer, bytes, flags));
}

static cudaError_t register_host(void *pointer, size_t bytes, unsigned flags) {
    if (!pointer || !bytes || engine_is_device_address((uintptr_t)pointer)) return cudaErrorInvalidValue;
    if (!engine_register(runtime.engine, pointer, bytes)) return cudaErrorHostMemoryAlreadyRegistered;
    hmputs(allocations, ((Allocation){.key = pointer, .bytes = bytes, .kind = MEMORY_REGISTERED, .host_flags = flags}));
    return cudaSuccess;
}

static cudaError_t unregister_host(void *pointer) {
    Allocation *allocation = hmgetp_null(allocations, pointer);
    if (!allocation || allocation->kind != MEMORY_REGISTERED) return cudaErrorHostMemoryNotRegistered;
    release(allocation);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    return CALL(register_host(pointer, bytes, flags));
}
cudaError_t cudaHostUnregister(void *pointer) { return CALL(unregister_host(pointer)); }

static const Allocation *mapped_allocation(const void *pointer) {
    MemoryInfo info;
    if (!memory_find(pointer, &info) || engine_is_device_address(info.address)) return NULL;
    return hmgetp_null(allocations, (void *)info.address);
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags) {
    return CALL(mapped_allocation(host) && !flags ? GIVE(device, host) : cudaErrorInvalidValue);
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host) {
    return CALL(mapped_allocation(host) ? GIVE(flags, mapped_allocation(host)->host_flags | cudaHostAllocMapped)
                                        : cudaErrorInvalidValue);
}

// Sets only the fields that every version of the struct has.
cudaError_t memory_describe(struct cudaPointerAttributes *attributes, const void *pointer) {
    if (!attributes) return cudaErrorInvalidValue;
    MemoryInfo info;
    bool known = memory_find(pointer, &info), on_device = known && engine_is_device_address(info.address);
    if (!known)
        attributes->type = cudaMemoryTypeUnregistered;
    else if (on_device)
        attributes->type = cudaMemoryTypeDevice;
    else if (info.kind == MEMORY_PINNED || info.kind == MEMORY_REGISTERED)
        attributes->type = cudaMemoryTypeHost;
    else
        attributes->type = cudaMemoryTypeManaged;
    attributes->device = known ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = known ? (void *)pointer : NULL;
    attributes->hostPointer = on_device ? NULL : (void *)pointer;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer) {
    return CALL(memory_describe(attributes, pointer));
}

cudaError_t memory_check_managed(const void *pointer, size_t bytes) {
    struct cudaPointerAttributes attributes;
    MemoryInfo info;
    memory_describe(&attributes, pointer);
    return check_value(attributes.type == cudaMemoryTypeManaged && memory_find(pointer, &info) &&
                       bytes <= info.address + info.bytes - (uintptr_t)pointer);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags) {
    (void)flags;
    return CALL(stream_find(stream) ? memory_check_managed(pointer, bytes) : cudaErrorInvalidResourceHandle);
}

static cudaError_t get_memory_use(size_t *available, size_t *total) {
    uint64_t card = runtime.gpu->memory_bytes, used = engine_memory_in_use(runtime.engine);
    if (available) *available = card - MIN(used, card);
    if (total) *total = card;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) { return CALL(get_memory_use(available, total)); }
