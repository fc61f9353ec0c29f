#pragma once
#include "show.h"

#include <numeric>

__global__ void fetch(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}
__global__ void sample_row(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex2D<float>(texture, threadIdx.x - 0.5f, 1.5f);
}
__global__ void sample_depth(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex3D<float>(texture, 1.5f, 0.5f, threadIdx.x + 0.5f);
}
__global__ void paint(cudaSurfaceObject_t surface) { surf2Dwrite(-1.0f, surface, threadIdx.x * 4, 1); }

inline void textures() {
    float host[24], *out = device_zeros<float>(6), *linear = device_zeros<float>(24);
    std::iota(host, host + 24, 1.0f);
    MUST(cudaMemcpy(linear, host, sizeof host, cudaMemcpyHostToDevice));
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>(), odd = {7, 0, 0, 0, cudaChannelFormatKindFloat};
    cudaTextureObject_t texture;
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {linear, format, 16};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    fetch<<<1, 6>>>(out, texture);
    print_device("linear", out, 6);
    SHOW(cudaDestroyTextureObject(texture));
    SHOW(cudaDestroyTextureObject(0));

    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {linear, format, 3, 2, 12};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.res.pitch2D.pitchInBytes = 32;
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sample_row<<<1, 6>>>(out, texture);
    print_device("pitched", out, 6);

    cudaArray_t array;
    cudaSurfaceObject_t surface;
    SHOW(cudaMallocArray(&array, &odd, 4, 3));
    SHOW(cudaMallocArray(&array, &format, 0, 3));
    SHOW(cudaMallocArray(&array, &format, 4, 3, cudaArraySurfaceLoadStore));
    SHOW(cudaMemcpy2DToArray(array, 0, 1, host, 16, 16, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 3, cudaMemcpyHostToDevice));
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    paint<<<1, 2>>>(surface);
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sample_row<<<1, 6>>>(out, texture);
    print_device("array", out, 6);
    SHOW(cudaMemcpy2DFromArray(out, 12, array, 4, 1, 12, 2, cudaMemcpyDeviceToDevice));
    print_device("from array", out, 6);
    SHOW(cudaFreeArray(array));
    SHOW(cudaFreeArray(nullptr));

    cudaMemcpy3DParms box = {};
    box.extent = make_cudaExtent(4, 2, 3);
    SHOW(cudaMalloc3DArray(&box.dstArray, &format, box.extent));
    box.srcPtr = make_cudaPitchedPtr(host, 16, 4, 2);
    box.kind = cudaMemcpyHostToDevice;
    SHOW(cudaMemcpy3D(&box));
    resource.res.array.array = box.dstArray;
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sample_depth<<<1, 4>>>(out, texture);
    print_device("volume", out, 4);
}
