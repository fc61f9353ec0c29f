/* cmocka, and what tests on a device need besides. */
#ifndef TESTING_H
#define TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cuda_runtime_api.h>
#include <warpwise.h>

#define UNUSED_STATE __attribute__((unused)) void **state

static inline void assert_ok(ww_status status) {
    if (status) fail_msg("%s: %s", ww_status_string(status), ww_last_error());
}

static inline void assert_cuda(cudaError_t error) {
    if (error) fail_msg("%s", cudaGetErrorString(error));
}

static inline void *upload(const void *host, size_t bytes) {
    void *device = NULL;
    assert_cuda(cudaMalloc(&device, bytes));
    assert_cuda(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    return device;
}

static inline void download(void *host, const void *device, size_t bytes) {
    assert_cuda(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}

#endif
