#pragma once
#include "show.h"

#include <numeric>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int weights[2];
__managed__ int total = 7;

__global__ void use_symbols() { total += table[0]++ * weights[0] + table[3] * weights[1]; }

inline void describe(const char *name, const void *pointer) {
    cudaPointerAttributes about;
    MUST(cudaPointerGetAttributes(&about, pointer));
    printf("%s: type %d, device %d, on device %d, on host %d\n", name, about.type, about.device,
           about.devicePointer == pointer, about.hostPointer == pointer);
}

inline void allocation() {
    int *device = nullptr, *pinned, *managed, *mapped, local = 0;
    size_t pitch;
    SHOW(cudaMalloc(&device, 0));
    VALUE(device == nullptr);
    SHOW(cudaMalloc(&device, size_t(1) << 45));
    SHOW(cudaMalloc(&device, ~size_t(0)));
    SHOW(cudaMalloc(nullptr, 4));
    SHOW(cudaMallocManaged(&managed, 0));
    SHOW(cudaMallocManaged(&managed, 4, 0));
    SHOW(cudaMallocHost(&pinned, 0));
    SHOW(cudaMallocPitch(&device, &pitch, 513, 3));
    VALUE(pitch);
    SHOW(cudaHostAlloc(&pinned, 64, cudaHostAllocPortable));
    SHOW(cudaMallocManaged(&managed, 64));
    describe("device", device + 1), describe("pinned", pinned + 1), describe("managed", managed + 1);
    describe("stack", &local), describe("null", nullptr);
    unsigned flags = 0;
    SHOW(cudaHostGetFlags(&flags, pinned));
    VALUE(flags);
    SHOW(cudaHostGetDevicePointer(&mapped, &local, 0));
    SHOW(cudaHostGetDevicePointer(&mapped, pinned, 0));
    *pinned = *managed = 3;
    scale_add<<<1, 1>>>(mapped, 2, 0);
    scale_add<<<1, 1>>>(managed, 3, 0);
    SHOW(cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, 0}, 0));
    SHOW(cudaMemPrefetchAsync(device, 64, {cudaMemLocationTypeDevice, 0}, 0));
    SHOW(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
    SHOW(cudaDeviceSynchronize());
    VALUE(*pinned), VALUE(*managed);

    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFree(&local));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFreeHost(managed));
    SHOW(cudaFreeHost(&local));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaFree(managed));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    describe("freed", device);

    int *own = (int *)aligned_alloc(4096, 4096);
    *own = 5;
    SHOW(cudaHostUnregister(own));
    SHOW(cudaHostRegister(own, 4096, 0));
    SHOW(cudaHostRegister(own, 4096, 0));
    SHOW(cudaHostGetDevicePointer(&mapped, own, 0));
    scale_add<<<1, 1>>>(mapped, 2, 1);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaHostUnregister(own));
    VALUE(*own);
    free(own);
}

inline void pools() {
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    int *data;
    unsigned long long bytes = 1 << 20;
    SHOW(cudaMemPoolCreate(&pool, &properties));
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
    SHOW(cudaMallocFromPoolAsync(&data, 4096, pool, 0));
    MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
    VALUE(bytes);
    SHOW(cudaFreeAsync(data, 0));
    SHOW(cudaStreamSynchronize(0));
    for (auto name : {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReleaseThreshold}) {
        MUST(cudaMemPoolGetAttribute(pool, name, &bytes));
        VALUE(bytes);
    }
    SHOW(cudaMemPoolDestroy(pool));
    SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
    SHOW(cudaMemPoolDestroy(pool));
    SHOW(cudaMallocAsync(&data, 16, 0));
    SHOW(cudaFree(data));
    SHOW(cudaFreeAsync(device_zeros<int>(1), 0));
}

inline void copies() {
    int host[64], other[64], *device = device_zeros<int>(64), *second = device_zeros<int>(64);
    std::iota(host, host + 64, 0);
    SHOW(cudaMemcpy(device, host, 257, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, device + 60, 20, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
    for (int kind = 0; kind < 5; kind++) {
        VALUE(kind);
        SHOW(cudaMemcpy(other, host, 4, cudaMemcpyKind(kind)));
        SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(kind)));
        SHOW(cudaMemcpy(other, device, 4, cudaMemcpyKind(kind)));
        SHOW(cudaMemcpy(second, device, 4, cudaMemcpyKind(kind)));
    }
    SHOW(cudaMemset(device, 0, 257));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(nullptr, 0, 0));
    SHOW(cudaMemcpy2D(device, 8, host, 16, 12, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 128, host, 16, 12, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 8, 12, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(device, 8, 0, 12, 2));
    print_device("untouched", device, 4);
    SHOW(cudaMemcpy2D(device, 20, host, 16, 12, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(device + 1, 20, 1, 1, 2));
    print_device("rows", device, 15);

    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(host, 16, 16, 4);
    box.srcPos = make_cudaPos(4, 1, 1);
    box.dstPtr = make_cudaPitchedPtr(second, 12, 12, 3);
    box.extent = make_cudaExtent(8, 2, 2);
    box.kind = cudaMemcpyHostToDevice;
    SHOW(cudaMemcpy3D(&box));
    SHOW(cudaMemset3D(box.dstPtr, 9, make_cudaExtent(1, 1, 2)));
    print_device("box", second, 18);
    box.extent.height = 4;
    SHOW(cudaMemcpy3D(&box));
    SHOW(cudaMemcpyPeer(second, 0, device, 0, 8));
    MUST(cudaFree(device));
    MUST(cudaFree(second));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
}

inline void symbols() {
    int values[5] = {10, 100}, *address;
    size_t bytes = 0;
    VALUE(total);
    SHOW(cudaMemcpyToSymbol(weights, values, 8));
    SHOW(cudaMemcpyToSymbol(weights, values, 8, 4));
    SHOW(cudaMemcpyToSymbol(values, values, 8));
    SHOW(cudaMemcpyToSymbol("weights", values, 8));
    SHOW(cudaMemcpyToSymbol(weights, values, 8, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(table, values, 8, cudaMemcpyHostToDevice));
    use_symbols<<<1, 1>>>();
    SHOW(cudaMemcpyFromSymbol(values, table, 8, 8));
    VALUE(values[0]), VALUE(total);
    SHOW(cudaMemcpyFromSymbol(values, total, 4));
    VALUE(values[0]);
    SHOW(cudaGetSymbolSize(&bytes, table));
    VALUE(bytes);
    SHOW(cudaGetSymbolAddress((void **)&address, table));
    describe("symbol", address);
    SHOW(cudaFree(address));
    print_device("table", address, 4);
    SHOW(cudaDeviceReset());
    SHOW(cudaMemcpyFromSymbol(values, table, 4));
    VALUE(values[0]);
}
