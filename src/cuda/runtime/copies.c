// The many spellings of cudaMemcpy and cudaMemset, each turned into a box.
#include "cuda/runtime/arrays.h"
#include "cuda/runtime/modules.h"
#include "cuda/runtime/work.h"

typedef struct cudaMemcpy3DParms Copy;
typedef enum cudaMemcpyKind Kind;

static cudaError_t submit(Copy copy, cudaStream_t stream) {
    return stream_submit(stream, &(Work){.type = cudaGraphNodeTypeMemcpy, .copy = copy});
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, Kind kind, cudaStream_t stream) {
    return CALL(submit(copy_of_bytes(to, from, bytes, kind), stream));
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, Kind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind, cudaStreamLegacy);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                cudaStream_t stream) {
    if (to_device || from_device) return CALL(cudaErrorInvalidDevice);
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, cudaStreamLegacy);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, Kind kind, cudaStream_t stream) {
    Copy copy = {.dstPtr = {to, to_pitch, width, height},
                 .srcPtr = {(void *)from, from_pitch, width, height},
                 .extent = {width, height, 1},
                 .kind = kind};
    return CALL(submit(copy, stream));
}
cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         Kind kind) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, cudaStreamLegacy);
}

cudaError_t cudaMemcpy3DAsync(const Copy *copy, cudaStream_t stream) {
    return CALL(copy ? submit(*copy, stream) : cudaErrorInvalidValue);
}
cudaError_t cudaMemcpy3D(const Copy *copy) { return cudaMemcpy3DAsync(copy, cudaStreamLegacy); }

// ---- Symbols ----

static cudaError_t submit_symbol(SymbolCopy request, cudaStream_t stream) {
    Copy copy;
    cudaError_t status = copy_of_symbol(&copy, &request);
    return status ? status : submit(copy, stream);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset, Kind kind,
                                    cudaStream_t stream) {
    SymbolCopy request = {symbol, offset, from, bytes, kind, .to_symbol = true};
    return CALL(submit_symbol(request, stream));
}
cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, Kind kind) {
    return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, cudaStreamLegacy);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, Kind kind,
                                      cudaStream_t stream) {
    SymbolCopy request = {symbol, offset, to, bytes, kind, .to_symbol = false};
    return CALL(submit_symbol(request, stream));
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, Kind kind) {
    return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, cudaStreamLegacy);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    MemoryInfo info;
    return CALL(variable_find(symbol, &info) ? GIVE(address, (void *)info.address) : cudaErrorInvalidSymbol);
}
cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
    MemoryInfo info;
    return CALL(variable_find(symbol, &info) ? GIVE(bytes, info.bytes) : cudaErrorInvalidSymbol);
}

// ---- Arrays ----

// These calls measure along a row in bytes, where a box with an array measures in texels.
static cudaError_t submit_in_bytes(Copy copy, cudaStream_t stream) {
    const Array *array = copy.dstArray ? copy.dstArray : copy.srcArray;
    if (!handle_is(HANDLE_ARRAY, array)) return cudaErrorInvalidResourceHandle;
    if ((copy.extent.width | copy.dstPos.x | copy.srcPos.x) % array->texel_bytes) return cudaErrorInvalidValue;
    copy.extent.width /= array->texel_bytes;
    copy.dstPos.x /= array->texel_bytes;
    copy.srcPos.x /= array->texel_bytes;
    return submit(copy, stream);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                     size_t height, Kind kind, cudaStream_t stream) {
    Copy copy = {.dstArray = to,
                 .dstPos = {x, y, 0},
                 .srcPtr = {(void *)from, pitch, width, height},
                 .extent = {width, height, 1},
                 .kind = kind};
    return CALL(submit_in_bytes(copy, stream));
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                size_t height, Kind kind) {
    return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, cudaStreamLegacy);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, Kind kind, cudaStream_t stream) {
    Copy copy = {.dstPtr = {to, pitch, width, height},
                 .srcArray = (cudaArray_t)from,
                 .srcPos = {x, y, 0},
                 .extent = {width, height, 1},
                 .kind = kind};
    return CALL(submit_in_bytes(copy, stream));
}
cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, Kind kind) {
    return cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, cudaStreamLegacy);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, Kind kind) {
    Copy copy = {.dstArray = to,
                 .dstPos = {to_x, to_y, 0},
                 .srcArray = (cudaArray_t)from,
                 .srcPos = {from_x, from_y, 0},
                 .extent = {width, height, 1},
                 .kind = kind};
    return CALL(submit_in_bytes(copy, cudaStreamLegacy));
}

// The old calls run on from row to row, and rows are adjacent here.
static void *byte_of(const Array *array, size_t x, size_t y) {
    return handle_is(HANDLE_ARRAY, array) ? (char *)array->data + y * array->extent.width * array->texel_bytes + x
                                          : NULL;
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, Kind kind,
                                   cudaStream_t stream) {
    return CALL(submit(copy_of_bytes(byte_of(to, x, y), from, bytes, kind), stream));
}
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, Kind kind) {
    return CALL(submit(copy_of_bytes(byte_of(to, x, y), from, bytes, kind), cudaStreamLegacy));
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, Kind kind,
                                     cudaStream_t stream) {
    return CALL(submit(copy_of_bytes(to, byte_of(from, x, y), bytes, kind), stream));
}
cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, Kind kind) {
    return CALL(submit(copy_of_bytes(to, byte_of(from, x, y), bytes, kind), cudaStreamLegacy));
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, Kind kind) {
    return CALL(
        submit(copy_of_bytes(byte_of(to, to_x, to_y), byte_of(from, from_x, from_y), bytes, kind), cudaStreamLegacy));
}

// ---- Fills ----

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr target, int value, struct cudaExtent extent, cudaStream_t stream) {
    Work work = {.type = cudaGraphNodeTypeMemset, .fill = {target, extent, (uint8_t)value, 1}};
    return CALL(stream_submit(stream, &work));
}
cudaError_t cudaMemset3D(struct cudaPitchedPtr target, int value, struct cudaExtent extent) {
    return cudaMemset3DAsync(target, value, extent, cudaStreamLegacy);
}

cudaError_t cudaMemset2DAsync(void *target, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    return cudaMemset3DAsync((struct cudaPitchedPtr){target, pitch, width, height}, value,
                             (struct cudaExtent){width, height, 1}, stream);
}
cudaError_t cudaMemset2D(void *target, size_t pitch, int value, size_t width, size_t height) {
    return cudaMemset2DAsync(target, pitch, value, width, height, cudaStreamLegacy);
}

cudaError_t cudaMemsetAsync(void *target, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(target, bytes, value, bytes, 1, stream);
}
cudaError_t cudaMemset(void *target, int value, size_t bytes) {
    return cudaMemsetAsync(target, value, bytes, cudaStreamLegacy);
}
