// CUB's block primitives.
#include "inputs.h"
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

template <class T, int ITEMS, cub::BlockScanAlgorithm HOW> __global__ void scan_tiles(const T *in, T *out) {
    using Load = cub::BlockLoad<T, 128, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<T, 128, HOW>;
    using Store = cub::BlockStore<T, 128, ITEMS, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Scan::TempStorage scan;
        typename Store::TempStorage store;
    } room;
    T items[ITEMS];
    Load(room.load).Load(in + blockIdx.x * 128 * ITEMS, items);
    __syncthreads();
    Scan(room.scan).InclusiveSum(items, items);
    __syncthreads();
    Store(room.store).Store(out + blockIdx.x * 128 * ITEMS, items);
}
template <cub::BlockReduceAlgorithm HOW> __global__ void reduce_tiles(const float *in, float *out) {
    using Reduce = cub::BlockReduce<float, 256, HOW>;
    __shared__ typename Reduce::TempStorage room;
    float sum = Reduce(room).Sum(in[blockIdx.x * 256 + threadIdx.x]);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
__global__ void radix_tiles(int *keys) {
    using Sort = cub::BlockRadixSort<int, 64, 5>;
    __shared__ Sort::TempStorage room;
    int items[5];
    cub::LoadDirectBlocked(threadIdx.x, keys + blockIdx.x * 320, items);
    Sort(room).SortBlockedToStriped(items);
    cub::StoreDirectStriped<64>(threadIdx.x, keys + blockIdx.x * 320, items);
}
struct Less {
    __device__ bool operator()(int a, int b) const { return a < b; }
};
__global__ void merge_tiles(int *keys) {
    using Sort = cub::BlockMergeSort<int, 64, 4>;
    __shared__ Sort::TempStorage room;
    int items[4];
    cub::LoadDirectBlockedVectorized(threadIdx.x, keys + blockIdx.x * 256, items);
    Sort(room).Sort(items, Less());
    cub::StoreDirectBlockedVectorized(threadIdx.x, keys + blockIdx.x * 256, items);
}
template <cub::BlockHistogramAlgorithm HOW> __global__ void histogram_tiles(const unsigned char *in, unsigned *out) {
    using Histogram = cub::BlockHistogram<unsigned char, 128, 4, 128, HOW>;
    __shared__ typename Histogram::TempStorage room;
    __shared__ unsigned bins[128];
    unsigned char items[4];
    cub::LoadDirectBlocked(threadIdx.x, in + blockIdx.x * 512, items);
    Histogram(room).Histogram(items, bins);
    __syncthreads();
    out[blockIdx.x * 128 + threadIdx.x] = bins[threadIdx.x];
}
int main() {
    scan_tiles<int, 4, cub::BLOCK_SCAN_RAKING><<<3, 128>>>(seeded<int>(4096), seeded<int>(4096));
    scan_tiles<double, 3, cub::BLOCK_SCAN_WARP_SCANS><<<3, 128>>>(seeded<double>(4096), seeded<double>(4096));
    scan_tiles<short, 8, cub::BLOCK_SCAN_RAKING_MEMOIZE><<<3, 128>>>(seeded<short>(4096), seeded<short>(4096));
    reduce_tiles<cub::BLOCK_REDUCE_RAKING><<<3, 256>>>(seeded<float>(1024), seeded<float>(4));
    reduce_tiles<cub::BLOCK_REDUCE_WARP_REDUCTIONS><<<3, 256>>>(seeded<float>(1024), seeded<float>(4));
    radix_tiles<<<2, 64>>>(seeded<int>(640, 100000));
    merge_tiles<<<2, 64>>>(seeded<int>(512, 100000));
    histogram_tiles<cub::BLOCK_HISTO_SORT><<<2, 128>>>(seeded<unsigned char>(1024), seeded<unsigned>(256));
    histogram_tiles<cub::BLOCK_HISTO_ATOMIC><<<2, 128>>>(seeded<unsigned char>(1024), seeded<unsigned>(256));
    return finish();
}
