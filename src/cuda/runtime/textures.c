// Texture and surface objects.
#include "cuda/runtime/arrays.h"
#include "cuda/runtime/memory.h"
#include "engine/texture.h"

#include <string.h>

enum { PITCH_ALIGNMENT = 32 };

// CUDA 13 added fields after these, which a CUDA 12 program's struct lacks.
#define RESOURCE_BYTES (offsetof(struct cudaResourceDesc, res) + sizeof(((struct cudaResourceDesc *)0)->res.pitch2D))

typedef struct {
    unsigned long long key;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
} Object;

static Object *objects;

static cudaError_t set_texels(Texture *texture, const void *data, const struct cudaChannelFormatDesc *format) {
    MemoryInfo info;
    texture->address = (uintptr_t)data;
    texture->channels = format_channels(format);
    texture->channel_bits = (uint32_t)format->x;
    if (format->f == cudaChannelFormatKindFloat)
        texture->kind = TEXEL_FLOAT;
    else
        texture->kind = format->f == cudaChannelFormatKindSigned ? TEXEL_SIGNED : TEXEL_UNSIGNED;
    if (!texture->channels) return cudaErrorInvalidChannelDescriptor;
    return check_value(memory_find(data, &info));
}

static cudaError_t set_resource(Texture *texture, const struct cudaResourceDesc *resource) {
    texture->height = texture->depth = 1;
    switch (resource->resType) {
    case cudaResourceTypeArray: {
        const Array *array = resource->res.array.array;
        if (!handle_is(HANDLE_ARRAY, array)) return cudaErrorInvalidResourceHandle;
        texture->width = (uint32_t)array->extent.width;
        texture->height = (uint32_t)MAX(array->extent.height, 1);
        texture->depth = (uint32_t)MAX(array->extent.depth, 1);
        texture->row_pitch = array->extent.width * array->texel_bytes;
        return set_texels(texture, array->data, &array->format);
    }
    case cudaResourceTypeLinear: {
        cudaError_t status = set_texels(texture, resource->res.linear.devPtr, &resource->res.linear.desc);
        if (status) return status;
        texture->is_linear_memory = true;
        texture->row_pitch = resource->res.linear.sizeInBytes;
        texture->width = (uint32_t)(texture->row_pitch / (texture->channels * texture->channel_bits / 8));
        return cudaSuccess;
    }
    case cudaResourceTypePitch2D:
        texture->width = (uint32_t)resource->res.pitch2D.width;
        texture->height = (uint32_t)resource->res.pitch2D.height;
        texture->row_pitch = resource->res.pitch2D.pitchInBytes;
        if (!texture->width || !texture->height || texture->row_pitch % PITCH_ALIGNMENT) return cudaErrorInvalidValue;
        return set_texels(texture, resource->res.pitch2D.devPtr, &resource->res.pitch2D.desc);
    default: return cudaErrorInvalidValue;
    }
}

static EdgeMode edge_mode(enum cudaTextureAddressMode mode) {
    if (mode == cudaAddressModeBorder) return EDGE_BORDER;
    if (mode == cudaAddressModeClamp) return EDGE_CLAMP;
    return mode == cudaAddressModeWrap ? EDGE_WRAP : EDGE_MIRROR;
}

static cudaError_t set_sampling(Texture *texture, const struct cudaTextureDesc *sampling) {
    if (sampling->sRGB) runtime_refuse("sRGB textures are not supported");
    bool unit_float = sampling->readMode == cudaReadModeNormalizedFloat && texture->kind != TEXEL_FLOAT;
    if (unit_float && texture->channel_bits > 16) return cudaErrorInvalidNormSetting;
    texture->reads_as_unit_float = unit_float;
    if (texture->is_linear_memory) return cudaSuccess;
    texture->normalized_coordinates = sampling->normalizedCoords;
    texture->interpolates = sampling->filterMode == cudaFilterModeLinear;
    for (int axis = 0; axis < 3; axis++) texture->edges[axis] = edge_mode(sampling->addressMode[axis]);
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
    bool gives_floats = unit_float || texture->kind == TEXEL_FLOAT;
    return texture->interpolates && !gives_floats ? cudaErrorInvalidFilterSetting : cudaSuccess;
}

static cudaError_t create_object(unsigned long long *handle, const struct cudaResourceDesc *resource,
                                 const struct cudaTextureDesc *sampling) {
    if (!handle || !resource || !sampling) return cudaErrorInvalidValue;
    Texture texture = {0};
    void *copy;
    FaultRecord unused;
    cudaError_t status = set_resource(&texture, resource);
    if (!status) status = set_sampling(&texture, sampling);
    if (!status) status = memory_allocate(&copy, sizeof texture, MEMORY_DEVICE, NULL);
    if (status) return status;
    Object object = {.key = (uintptr_t)copy, .sampling = *sampling};
    memcpy(&object.resource, resource, RESOURCE_BYTES);
    engine_copy(runtime.engine, object.key, (uintptr_t)&texture, sizeof texture, &unused);
    hmputs(objects, object);
    *handle = object.key;
    return cudaSuccess;
}

static cudaError_t destroy_object(unsigned long long handle) {
    MemoryInfo info;
    if (!hmdel(objects, handle)) return check_value(handle == 0);
    return memory_find((void *)handle, &info) ? memory_free((void *)handle, false) : cudaSuccess;
}

static cudaError_t get_resource(struct cudaResourceDesc *resource, unsigned long long handle) {
    const Object *object = hmgetp_null(objects, handle);
    if (object && resource) memcpy(resource, &object->resource, RESOURCE_BYTES);
    return check_value(object && resource);
}

static cudaError_t create_texture(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                  const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view) {
    if (view) runtime_refuse("textures with a resource view are not supported");
    return create_object(texture, resource, sampling);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view) {
    return CALL(create_texture(texture, resource, sampling, view));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource) {
    static const struct cudaTextureDesc unsampled;
    bool is_array = resource && resource->resType == cudaResourceTypeArray;
    return CALL(is_array ? create_object(surface, resource, &unsampled) : cudaErrorInvalidValue);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return CALL(destroy_object(texture)); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return CALL(destroy_object(surface)); }

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource, cudaTextureObject_t texture) {
    return CALL(get_resource(resource, texture));
}
cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource, cudaSurfaceObject_t surface) {
    return CALL(get_resource(resource, surface));
}
cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *sampling, cudaTextureObject_t texture) {
    return CALL(hmgeti(objects, texture) >= 0 ? GIVE(sampling, hmgets(objects, texture).sampling)
                                              : cudaErrorInvalidValue);
}
