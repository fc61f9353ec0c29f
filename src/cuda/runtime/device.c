// The one device: choosing it, its limits and settings, and resetting it.
#include "cuda/runtime/memory.h"
#include "cuda/runtime/modules.h"

#include <string.h>

static const size_t default_limits[] = {
    [cudaLimitStackSize] = 1024,
    [cudaLimitPrintfFifoSize] = 1 << 20,
    [cudaLimitMallocHeapSize] = 8 << 20,
    [cudaLimitDevRuntimeSyncDepth] = 2,
    [cudaLimitDevRuntimePendingLaunchCount] = 2048,
    [cudaLimitMaxL2FetchGranularity] = 64,
    [cudaLimitPersistingL2CacheSize] = 0,
};

// Of these only the heap's limit has an effect; the rest are kept to be read back.
static struct {
    struct {
        bool is_set;
        size_t value;
    } limits[COUNT_OF(default_limits)];
    unsigned flags;
    enum cudaFuncCache cache;
} settings;

cudaError_t cudaGetDeviceCount(int *count) { return QUERY(GIVE(count, 1)); }
cudaError_t cudaGetDevice(int *device) { return QUERY(GIVE(device, 0)); }
cudaError_t cudaSetDevice(int device) { return QUERY(check_device(device)); }
cudaError_t cudaDriverGetVersion(int *version) { return QUERY(GIVE(version, CUDART_VERSION)); }

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
    return QUERY(wanted ? GIVE(device, 0) : cudaErrorInvalidValue);
}
cudaError_t cudaSetValidDevices(int *devices, int count) {
    return QUERY(check_device(devices && count > 0 ? devices[0] : 0));
}

static cudaError_t set_flags(unsigned flags) {
    if (flags & ~cudaDeviceMask) return cudaErrorInvalidValue;
    settings.flags = flags;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return CALL(set_flags(flags)); }
cudaError_t cudaGetDeviceFlags(unsigned *flags) { return CALL(GIVE(flags, settings.flags | cudaDeviceMapHost)); }
cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
    return CALL(device ? cudaErrorInvalidDevice : set_flags(flags ? device_flags : settings.flags));
}

static cudaError_t check_limit(enum cudaLimit limit) {
    bool retired = limit == cudaLimitDevRuntimeSyncDepth && runtime.gpu->capability >= 90;
    return (size_t)limit < COUNT_OF(default_limits) && !retired ? cudaSuccess : cudaErrorUnsupportedLimit;
}

static cudaError_t get_limit(size_t *value, enum cudaLimit limit) {
    if (check_limit(limit)) return check_limit(limit);
    return GIVE(value, settings.limits[limit].is_set ? settings.limits[limit].value : default_limits[limit]);
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value) {
    if (check_limit(limit)) return check_limit(limit);
    settings.limits[limit].is_set = true;
    settings.limits[limit].value = value;
    if (limit == cudaLimitMallocHeapSize) engine_set_heap_limit(runtime.engine, value);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) { return CALL(get_limit(value, limit)); }
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) { return CALL(set_limit(limit, value)); }

static cudaError_t set_cache(enum cudaFuncCache preference) {
    if (preference > cudaFuncCachePreferEqual) return cudaErrorInvalidValue;
    settings.cache = preference;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference) { return CALL(set_cache(preference)); }
cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference) { return CALL(GIVE(preference, settings.cache)); }
cudaError_t cudaCtxResetPersistingL2Cache(void) { return CALL(cudaSuccess); }

// Banks have been 4 bytes wide, whatever is asked, since Maxwell.
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) {
    return CALL(check_value(banks <= cudaSharedMemBankSizeEightByte));
}
cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks) {
    return CALL(GIVE(banks, cudaSharedMemBankSizeFourByte));
}

static cudaError_t reset(void) {
    if (runtime.fatal_error == cudaErrorInitializationError) return runtime.fatal_error;
    runtime.fatal_error = cudaSuccess;
    memset(&settings, 0, sizeof settings);
    engine_set_heap_limit(runtime.engine, default_limits[cudaLimitMallocHeapSize]);
    memory_reset();
    modules_reset();
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) { return QUERY(reset()); }

// With one device there are no peers.
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return QUERY(device || peer ? cudaErrorInvalidDevice : GIVE(can, 0));
}
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    (void)flags;
    return CALL(peer ? cudaErrorInvalidDevice : cudaErrorPeerAccessUnsupported);
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) { return cudaDeviceEnablePeerAccess(peer, 0); }

static cudaError_t name_bus(char *text, int room, int device) {
    if (!text || room <= 0) return cudaErrorInvalidValue;
    snprintf(text, (size_t)room, "0000:01:00.0");
    return check_device(device);
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int room, int device) { return QUERY(name_bus(text, room, device)); }

// Every launch is counted, inside the profiled range or not.
EXPORTED cudaError_t cudaProfilerStart(void) { return CALL(cudaSuccess); }
EXPORTED cudaError_t cudaProfilerStop(void) { return CALL(cudaSuccess); }
