// The allocations that the program has asked for.
#pragma once
#include "cuda/runtime/runtime.h"

typedef struct CUmemPoolHandle_st {
    MemoryKind kind;
    uint64_t used, most_used, most_reserved, release_threshold;
    int reuse_policies[cudaMemPoolReuseAllowInternalDependencies + 1];
} Pool;

// `pool` may be NULL. No bytes give a NULL pointer, as in CUDA.
cudaError_t memory_allocate(void **pointer, size_t bytes, MemoryKind kind, Pool *pool);
// Journals an invalid free. `pinned` says that the call is cudaFreeHost.
cudaError_t memory_check_free(void *pointer, bool pinned);
cudaError_t memory_free(void *pointer, bool pinned);
void memory_leave_pool(const Pool *pool);
void memory_reset(void);

// A graph's allocation has one address for all its launches, so it stays until the last node lets go of it.
void memory_hold(void *pointer);
bool memory_is_held(void *pointer);
void memory_let_go(void *pointer);
void memory_revive(void *pointer);

// The live allocation that holds the address.
bool memory_find(const void *pointer, MemoryInfo *info);

cudaError_t memory_describe(struct cudaPointerAttributes *attributes, const void *pointer);
// For prefetches and advice, which change nothing here.
cudaError_t memory_check_managed(const void *pointer, size_t bytes);
