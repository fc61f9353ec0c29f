#include "cuda/runtime/arrays.h"

#include "cuda/runtime/memory.h"

uint32_t format_channels(const struct cudaChannelFormatDesc *format) {
    if (format->f > cudaChannelFormatKindNone)
        runtime_refuse("arrays and textures of channel kind %d are not supported", format->f);
    int bits = format->x;
    bool sized = bits == 32 || bits == 16 || (bits == 8 && format->f != cudaChannelFormatKindFloat);
    if (!sized || format->f == cudaChannelFormatKindNone) return 0;
    if (format->y == bits && format->z == bits && format->w == bits) return 4;
    if (format->z || format->w) return 0;
    return format->y == bits ? 2 : format->y == 0;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static cudaError_t create_array(Array **result, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                                unsigned flags) {
    enum { LONGEST_SIDE = 1 << 17 };
    if (!result || !format) return cudaErrorInvalidValue;
    if (flags & (cudaArraySparse | cudaArrayDeferredMapping)) runtime_refuse("sparse arrays are not supported");
    Array array = {.format = *format, .extent = extent, .flags = flags};
    array.texel_bytes = format_channels(format) * (size_t)format->x / 8;
    if (!array.texel_bytes) return cudaErrorInvalidChannelDescriptor;
    if (!extent.width || MAX(extent.width, MAX(extent.height, extent.depth)) > LONGEST_SIDE)
        return cudaErrorInvalidValue;
    size_t bytes = array.texel_bytes * extent.width * MAX(extent.height, 1) * MAX(extent.depth, 1);
    cudaError_t status = memory_allocate(&array.data, bytes, MEMORY_DEVICE, NULL);
    if (status) return status;
    *result = handle_new(HANDLE_ARRAY, sizeof array);
    **result = array;
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
                            unsigned flags) {
    struct cudaExtent extent = {width, height, 0};
    return CALL(create_array(array, format, extent, flags));
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
                              unsigned flags) {
    return CALL(create_array(array, format, extent, flags));
}

static cudaError_t free_array(Array *array) {
    if (!array) return cudaSuccess;
    if (!handle_is(HANDLE_ARRAY, array)) {
        simulator_host_fault(runtime.simulator,
                             (FaultRecord){.kind = FAULT_INVALID_FREE,
                                           .detail = "the array was already freed, or is not from cudaMallocArray"});
        return cudaErrorInvalidValue;
    }
    cudaError_t status = memory_free(array->data, false);
    handle_delete(array);
    return status;
}

cudaError_t cudaFreeArray(cudaArray_t array) { return CALL(free_array(array)); }

static cudaError_t describe(const Array *array, struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                            unsigned *flags) {
    if (!handle_is(HANDLE_ARRAY, array)) return cudaErrorInvalidResourceHandle;
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags,
                             cudaArray_t array) {
    return CALL(describe(array, format, extent, flags));
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array) {
    return CALL(describe(array, format, NULL, NULL));
}
