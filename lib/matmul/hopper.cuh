// Hopper's barriers, bulk copies and warpgroup products. Addresses of shared memory are 32-bit.
#pragma once

#include <stdint.h>

namespace warpwise {

static __device__ __forceinline__ void set_up_barrier(uint32_t barrier, uint32_t arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

static __device__ __forceinline__ void arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

static __device__ __forceinline__ void arrive_expecting(uint32_t barrier, uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

static __device__ __forceinline__ void await_phase(uint32_t barrier, uint32_t parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

static __device__ __forceinline__ void start_bulk_copy(uint32_t to, const void *from, uint32_t bytes,
                                                       uint32_t barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

// Lines of 128 bytes, swizzled, in groups of eight that lie 1024 bytes apart.
static __device__ __forceinline__ uint64_t describe_tile(uint32_t address) {
    return address / 16 | uint64_t{1} << 16 | uint64_t{1024 / 16} << 32 | uint64_t{1} << 62;
}

#define WW_EIGHT_SUMS(i)                                                                                               \
    "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), "+f"(sums[i + 5]),      \
        "+f"(sums[i + 6]), "+f"(sums[i + 7])

// 64 rows by 128 columns by 16 float16 terms. Unless `adds`, it replaces the sums.
static __device__ __forceinline__ void start_product(float (&sums)[64], uint64_t left, uint64_t right, bool adds) {
    asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %66, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, "
                 "%21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, "
                 "%40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, "
                 "%59, %60, %61, %62, %63 "
                 "}, %64, %65, adds, 1, 1, 0, 0; }"
                 : WW_EIGHT_SUMS(0), WW_EIGHT_SUMS(8), WW_EIGHT_SUMS(16), WW_EIGHT_SUMS(24), WW_EIGHT_SUMS(32),
                   WW_EIGHT_SUMS(40), WW_EIGHT_SUMS(48), WW_EIGHT_SUMS(56)
                 : "l"(left), "l"(right), "r"(int{adds}));
}

static __device__ __forceinline__ void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

static __device__ __forceinline__ void finish_products(float (&sums)[64]) {
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (float &sum : sums) asm volatile("" : "+f"(sum)::"memory"); // no read may move above the wait
}

} // namespace warpwise
