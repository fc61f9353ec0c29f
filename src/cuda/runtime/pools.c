// Stream-ordered allocation. A pool only keeps accounts: memory is never reused, so a use after a free is seen.
#include "cuda/runtime/memory.h"
#include "cuda/runtime/streams.h"
#include "cuda/runtime/work.h"

static const Pool fresh_pool = {.kind = MEMORY_DEVICE, .reuse_policies = {0, 1, 1, 1}};
static Pool *default_pool, *chosen_pool;

static Pool *new_pool(void) {
    Pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    *pool = fresh_pool;
    return pool;
}

static Pool *get_default_pool(void) {
    if (!default_pool) default_pool = new_pool();
    return default_pool;
}

static Pool *current_pool(void) { return chosen_pool ? chosen_pool : get_default_pool(); }

static cudaError_t allocate_in_order(void **pointer, size_t bytes, Pool *pool, cudaStream_t stream) {
    if (!handle_is(HANDLE_POOL, pool)) return cudaErrorInvalidValue;
    if (!stream_find(stream)) return cudaErrorInvalidResourceHandle;
    cudaError_t status = memory_allocate(pointer, bytes, pool->kind, pool);
    if (status || !*pointer) return status;
    return stream_submit(stream, &(Work){.type = cudaGraphNodeTypeMemAlloc, .memory = *pointer});
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
    return CALL(allocate_in_order(pointer, bytes, current_pool(), stream));
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return CALL(allocate_in_order(pointer, bytes, pool, stream));
}

static cudaError_t free_in_order(void *pointer, cudaStream_t stream) {
    return pointer ? stream_submit(stream, &(Work){.type = cudaGraphNodeTypeMemFree, .memory = pointer}) : cudaSuccess;
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) { return CALL(free_in_order(pointer, stream)); }

static cudaError_t create_pool(Pool **pool, const struct cudaMemPoolProps *properties) {
    if (!pool || !properties || properties->allocType == cudaMemAllocationTypeInvalid) return cudaErrorInvalidValue;
    bool on_device = properties->location.type == cudaMemLocationTypeDevice;
    if (on_device && properties->location.id != 0) return cudaErrorInvalidValue;
    *pool = new_pool();
    if (!on_device || properties->allocType != cudaMemAllocationTypePinned) (*pool)->kind = MEMORY_MANAGED;
    return cudaSuccess;
}

static cudaError_t destroy_pool(Pool *pool) {
    if (!handle_is(HANDLE_POOL, pool) || pool == default_pool) return cudaErrorInvalidValue;
    if (pool == chosen_pool) chosen_pool = NULL;
    memory_leave_pool(pool);
    handle_delete(pool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
    return CALL(create_pool(pool, properties));
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return CALL(destroy_pool(pool)); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    return CALL(device ? cudaErrorInvalidDevice : GIVE(pool, get_default_pool()));
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return CALL(device ? cudaErrorInvalidDevice : GIVE(pool, current_pool()));
}

static cudaError_t choose_pool(int device, Pool *pool) {
    if (device || !handle_is(HANDLE_POOL, pool)) return cudaErrorInvalidValue;
    chosen_pool = pool;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) { return CALL(choose_pool(device, pool)); }

static bool is_reuse_policy(enum cudaMemPoolAttr attribute) {
    return attribute >= cudaMemPoolReuseFollowEventDependencies &&
           attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

static uint64_t *pool_figure(Pool *pool, enum cudaMemPoolAttr attribute) {
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: return &pool->release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: return &pool->used;
    case cudaMemPoolAttrReservedMemHigh: return &pool->most_reserved;
    case cudaMemPoolAttrUsedMemHigh: return &pool->most_used;
    default: return NULL;
    }
}

static cudaError_t get_attribute(Pool *pool, enum cudaMemPoolAttr attribute, void *value) {
    if (!handle_is(HANDLE_POOL, pool)) return cudaErrorInvalidValue;
    if (is_reuse_policy(attribute)) return GIVE((int *)value, pool->reuse_policies[attribute]);
    const uint64_t *figure = pool_figure(pool, attribute);
    return figure ? GIVE((uint64_t *)value, *figure) : cudaErrorInvalidValue;
}

static cudaError_t set_attribute(Pool *pool, enum cudaMemPoolAttr attribute, const void *value) {
    if (!handle_is(HANDLE_POOL, pool) || !value) return cudaErrorInvalidValue;
    uint64_t *figure = pool_figure(pool, attribute);
    if (is_reuse_policy(attribute))
        pool->reuse_policies[attribute] = *(const int *)value;
    else if (figure && figure != &pool->used)
        *figure = *(const uint64_t *)value;
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    return CALL(get_attribute(pool, attribute, value));
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    return CALL(set_attribute(pool, attribute, value));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep) {
    (void)bytes_to_keep;
    return CALL(check_value(handle_is(HANDLE_POOL, pool)));
}
cudaError_t cudaDeviceGraphMemTrim(int device) { return CALL(check_device(device)); }

// The one device can always read and write its pools.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *list, size_t count) {
    return CALL(check_value(handle_is(HANDLE_POOL, pool) && (list || !count)));
}
cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool, struct cudaMemLocation *location) {
    return CALL(handle_is(HANDLE_POOL, pool) && location ? GIVE(flags, cudaMemAccessFlagsProtReadWrite)
                                                         : cudaErrorInvalidValue);
}
