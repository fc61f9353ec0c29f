#include "cuda/runtime/attributes.h"

#include <limits.h>
#include <string.h>

// Most attributes are also a field of cudaDeviceProp. Those that are not listed are 0: the feature is absent.
typedef struct {
    enum cudaDeviceAttr attribute;
    int value;
    size_t offset, bytes;
} Row;

#define BOTH(name, field, value)                                                                                       \
    {                                                                                                                  \
        cudaDevAttr##name, (int)(value), offsetof(struct cudaDeviceProp, field),                                       \
            sizeof(((struct cudaDeviceProp *)0)->field)                                                                \
    }
#define ALONE(name, value)                                                                                             \
    { cudaDevAttr##name, (int)(value), 0, 0 }

static int values[cudaDevAttrMax];
static struct cudaDeviceProp card;

static void set_rows(const Row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[rows[i].attribute] = rows[i].value;
        size_t wide = (size_t)rows[i].value;
        const void *value = rows[i].bytes == sizeof wide ? (const void *)&wide : &rows[i].value;
        memcpy((char *)&card + rows[i].offset, value, rows[i].bytes);
    }
}

static void set_resources(const Gpu *gpu) {
    // Programs work out the peak bandwidth as twice the memory clock times the bus width.
    double memory_khz = gpu->peak_gb_per_s * 1e6 / 2 / (gpu->bus_bits / 8.0);
    bool fast_doubles = gpu->capability % 10 == 0 && gpu->capability < 120;
    const Row rows[] = {
        BOTH(ComputeCapabilityMajor, major, gpu->capability / 10),
        BOTH(ComputeCapabilityMinor, minor, gpu->capability % 10),
        BOTH(MultiProcessorCount, multiProcessorCount, gpu->sm_count),
        BOTH(WarpSize, warpSize, WARP_SIZE),
        BOTH(MaxThreadsPerBlock, maxThreadsPerBlock, GPU_MAX_BLOCK_THREADS),
        BOTH(MaxBlockDimX, maxThreadsDim[0], GPU_MAX_BLOCK_THREADS),
        BOTH(MaxBlockDimY, maxThreadsDim[1], GPU_MAX_BLOCK_THREADS),
        BOTH(MaxBlockDimZ, maxThreadsDim[2], GPU_MAX_BLOCK_Z),
        BOTH(MaxGridDimX, maxGridSize[0], GPU_MAX_GRID_X),
        BOTH(MaxGridDimY, maxGridSize[1], GPU_MAX_GRID_YZ),
        BOTH(MaxGridDimZ, maxGridSize[2], GPU_MAX_GRID_YZ),
        BOTH(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, gpu->threads_per_sm),
        BOTH(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, gpu->blocks_per_sm),
        BOTH(MaxRegistersPerBlock, regsPerBlock, gpu->registers_per_block),
        BOTH(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, GPU_REGISTERS_PER_SM),
        BOTH(MaxSharedMemoryPerBlock, sharedMemPerBlock, GPU_DEFAULT_SHARED_PER_BLOCK),
        BOTH(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, gpu->shared_per_block),
        BOTH(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, gpu->shared_per_sm),
        BOTH(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock, gpu_reserved_shared(gpu)),
        BOTH(TotalConstantMemory, totalConstMem, 65536),
        BOTH(L2CacheSize, l2CacheSize, gpu->l2_bytes),
        BOTH(MaxPersistingL2CacheSize, persistingL2CacheMaxSize, gpu->capability >= 80 ? gpu->l2_bytes / 8 * 5 : 0),
        BOTH(MaxAccessPolicyWindowSize, accessPolicyMaxWindowSize, gpu->capability >= 80 ? 134217728 : 0),
        BOTH(GlobalMemoryBusWidth, memoryBusWidth, gpu->bus_bits),
        BOTH(MaxPitch, memPitch, INT_MAX),
        BOTH(PciBusId, pciBusID, 1),
        ALONE(ClockRate, gpu->mhz * 1000),
        ALONE(MemoryClockRate, memory_khz),
        ALONE(SingleToDoublePrecisionPerfRatio, fast_doubles            ? 2
                                                : gpu->capability >= 86 ? 64
                                                                        : 32),
        ALONE(MemSyncDomainCount, gpu->capability >= 90 ? 4 : 1),
    };
    set_rows(rows, COUNT_OF(rows));
}

static const Row features[] = {
    BOTH(CanMapHostMemory, canMapHostMemory, 1),
    BOTH(ConcurrentKernels, concurrentKernels, 1),
    BOTH(AsyncEngineCount, asyncEngineCount, 3),
    BOTH(UnifiedAddressing, unifiedAddressing, 1),
    BOTH(StreamPrioritiesSupported, streamPrioritiesSupported, 1),
    BOTH(GlobalL1CacheSupported, globalL1CacheSupported, 1),
    BOTH(LocalL1CacheSupported, localL1CacheSupported, 1),
    BOTH(ManagedMemory, managedMemory, 1),
    BOTH(ConcurrentManagedAccess, concurrentManagedAccess, 1),
    BOTH(ComputePreemptionSupported, computePreemptionSupported, 1),
    BOTH(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem, 1),
    BOTH(CooperativeLaunch, cooperativeLaunch, 1),
    BOTH(HostRegisterSupported, hostRegisterSupported, 1),
    BOTH(HostRegisterReadOnlySupported, hostRegisterReadOnlySupported, 1),
    BOTH(MemoryPoolsSupported, memoryPoolsSupported, 1),
    BOTH(HostNumaId, hostNumaId, -1),
    BOTH(NumaId, deviceNumaId, -1),
    ALONE(GpuOverlap, 1),
};

static const Row texture_limits[] = {
    BOTH(TextureAlignment, textureAlignment, 512),
    BOTH(TexturePitchAlignment, texturePitchAlignment, 32),
    BOTH(SurfaceAlignment, surfaceAlignment, 512),
    BOTH(MaxTexture1DWidth, maxTexture1D, 131072),
    BOTH(MaxTexture1DMipmappedWidth, maxTexture1DMipmap, 32768),
    ALONE(MaxTexture1DLinearWidth, 1 << 28),
    BOTH(MaxTexture1DLayeredWidth, maxTexture1DLayered[0], 32768),
    BOTH(MaxTexture1DLayeredLayers, maxTexture1DLayered[1], 2048),
    BOTH(MaxTexture2DWidth, maxTexture2D[0], 131072),
    BOTH(MaxTexture2DHeight, maxTexture2D[1], 65536),
    BOTH(MaxTexture2DMipmappedWidth, maxTexture2DMipmap[0], 32768),
    BOTH(MaxTexture2DMipmappedHeight, maxTexture2DMipmap[1], 32768),
    BOTH(MaxTexture2DLinearWidth, maxTexture2DLinear[0], 131072),
    BOTH(MaxTexture2DLinearHeight, maxTexture2DLinear[1], 65000),
    BOTH(MaxTexture2DLinearPitch, maxTexture2DLinear[2], 2097120),
    BOTH(MaxTexture2DGatherWidth, maxTexture2DGather[0], 32768),
    BOTH(MaxTexture2DGatherHeight, maxTexture2DGather[1], 32768),
    BOTH(MaxTexture2DLayeredWidth, maxTexture2DLayered[0], 32768),
    BOTH(MaxTexture2DLayeredHeight, maxTexture2DLayered[1], 32768),
    BOTH(MaxTexture2DLayeredLayers, maxTexture2DLayered[2], 2048),
    BOTH(MaxTexture3DWidth, maxTexture3D[0], 16384),
    BOTH(MaxTexture3DHeight, maxTexture3D[1], 16384),
    BOTH(MaxTexture3DDepth, maxTexture3D[2], 16384),
    BOTH(MaxTexture3DWidthAlt, maxTexture3DAlt[0], 8192),
    BOTH(MaxTexture3DHeightAlt, maxTexture3DAlt[1], 8192),
    BOTH(MaxTexture3DDepthAlt, maxTexture3DAlt[2], 32768),
    BOTH(MaxTextureCubemapWidth, maxTextureCubemap, 32768),
    BOTH(MaxTextureCubemapLayeredWidth, maxTextureCubemapLayered[0], 32768),
    BOTH(MaxTextureCubemapLayeredLayers, maxTextureCubemapLayered[1], 2046),
    BOTH(MaxSurface1DWidth, maxSurface1D, 32768),
    BOTH(MaxSurface1DLayeredWidth, maxSurface1DLayered[0], 32768),
    BOTH(MaxSurface1DLayeredLayers, maxSurface1DLayered[1], 2048),
    BOTH(MaxSurface2DWidth, maxSurface2D[0], 131072),
    BOTH(MaxSurface2DHeight, maxSurface2D[1], 65536),
    BOTH(MaxSurface2DLayeredWidth, maxSurface2DLayered[0], 32768),
    BOTH(MaxSurface2DLayeredHeight, maxSurface2DLayered[1], 32768),
    BOTH(MaxSurface2DLayeredLayers, maxSurface2DLayered[2], 2048),
    BOTH(MaxSurface3DWidth, maxSurface3D[0], 16384),
    BOTH(MaxSurface3DHeight, maxSurface3D[1], 16384),
    BOTH(MaxSurface3DDepth, maxSurface3D[2], 16384),
    BOTH(MaxSurfaceCubemapWidth, maxSurfaceCubemap, 32768),
    BOTH(MaxSurfaceCubemapLayeredWidth, maxSurfaceCubemapLayered[0], 32768),
    BOTH(MaxSurfaceCubemapLayeredLayers, maxSurfaceCubemapLayered[1], 2046),
};

static void describe_once(void) {
    if (card.name[0]) return;
    snprintf(card.name, sizeof card.name, "%s", runtime.gpu->product);
    memcpy(card.uuid.bytes, "warpwise", strlen("warpwise"));
    card.totalGlobalMem = runtime.gpu->memory_bytes;
    set_resources(runtime.gpu);
    set_rows(features, COUNT_OF(features));
    set_rows(texture_limits, COUNT_OF(texture_limits));
}

int device_attribute(enum cudaDeviceAttr attribute) {
    describe_once();
    return values[attribute];
}

cudaError_t device_describe(struct cudaDeviceProp *properties, int device) {
    describe_once();
    return device ? cudaErrorInvalidDevice : GIVE(properties, card);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    if (attribute <= 0 || attribute >= cudaDevAttrMax) return QUERY(cudaErrorInvalidValue);
    return QUERY(device ? cudaErrorInvalidDevice : GIVE(value, device_attribute(attribute)));
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *texels, const struct cudaChannelFormatDesc *format,
                                                 int device) {
    (void)format;
    return QUERY(device ? cudaErrorInvalidDevice : GIVE(texels, device_attribute(cudaDevAttrMaxTexture1DLinearWidth)));
}
