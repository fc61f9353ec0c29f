/* libwarpwise: array operations on NVIDIA GPUs, for any shape and layout.
 *
 * Every operation queues its work on the given stream and returns without waiting. Calls are thread-safe and can be
 * captured in a CUDA graph. The arrays of one call share a type and a device. An output may overlap the inputs in any
 * way, but not itself. After an error the output is untouched, and ww_last_error() says what was wrong. */
#ifndef WARPWISE_H
#define WARPWISE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WW_API __attribute__((visibility("default")))
#define WW_MUST_CHECK __attribute__((warn_unused_result))

#define WW_MAX_RANK 8

typedef enum ww_status {
    WW_OK = 0,
    WW_ERROR_ARGUMENT = 1, /* a null pointer, or a rank, extent, stride or axis out of range */
    WW_ERROR_SHAPE = 2,    /* the shapes do not fit together */
    WW_ERROR_TYPE = 3,     /* the types differ, or the operation does not take this one */
    WW_ERROR_DEVICE = 4,   /* a host pointer, or arrays on different devices */
    WW_ERROR_OVERLAP = 5,  /* two elements of the output share memory */
    WW_ERROR_MEMORY = 6,   /* no room on the device for temporary storage */
    WW_ERROR_CUDA = 7      /* the CUDA runtime reported an error */
} ww_status;

/* One of the names below, or WW_BYTES(n). Integers wrap around; 16-bit floats accumulate in float32. */
typedef int32_t ww_type;
enum { WW_UINT8 = 1, WW_INT32 = 2, WW_INT64 = 3, WW_FLOAT16 = 4, WW_BFLOAT16 = 5, WW_FLOAT32 = 6, WW_FLOAT64 = 7 };

/* Opaque elements of 1 to 16 bytes, which only ww_copy takes. */
#define WW_BYTES(n) ((ww_type)(256 + (n)))

/* A view of device memory. Element (i, j, ...) lies i * strides[0] + j * strides[1] + ... elements from data.
 * Strides may be negative or zero, and data may have any alignment. */
typedef struct ww_array {
    void *data;
    ww_type type;
    int32_t rank;
    int64_t shape[WW_MAX_RANK];
    int64_t strides[WW_MAX_RANK];
} ww_array;

/* The same type as cudaStream_t. */
typedef struct CUstream_st *ww_stream;

/* A row-major array without gaps. With a rank out of range, operations refuse the result. */
WW_API ww_array ww_contiguous(void *data, ww_type type, int rank, const int64_t *shape);

/* The same memory with two axes exchanged. With an axis out of range, operations refuse the result. */
WW_API ww_array ww_swap_axes(ww_array array, int first, int second);

/* Bytes in one element, or 0 for an unknown type. */
WW_API size_t ww_type_size(ww_type type);

/* out = a. A copy between two layouts is a transpose or a permutation. a broadcasts to out's shape as in NumPy. */
WW_API WW_MUST_CHECK ww_status ww_copy(const ww_array *out, const ww_array *a, ww_stream stream);

/* out = a + b. Both broadcast to out's shape. */
WW_API WW_MUST_CHECK ww_status ww_add(const ww_array *out, const ww_array *a, const ww_array *b, ww_stream stream);

/* Sums along an axis, which out either lacks or has with extent 1. A negative axis counts from the last. */
WW_API WW_MUST_CHECK ww_status ww_sum(const ww_array *out, const ww_array *a, int axis, ww_stream stream);

/* out[i] = a[0] + ... + a[i] along an axis. */
WW_API WW_MUST_CHECK ww_status ww_cumsum(const ww_array *out, const ww_array *a, int axis, ww_stream stream);

/* out[i] = a[i] * out[i - 1] + x[i] along an axis of out, from out[-1] = 0. a and x broadcast to out's shape. */
WW_API WW_MUST_CHECK ww_status ww_recurrence(const ww_array *out, const ww_array *a, const ww_array *x, int axis,
                                             ww_stream stream);

/* out = a b, for float32. Vectors and batch axes are as in NumPy's matmul. The result is within float32's error bound.
 */
WW_API WW_MUST_CHECK ww_status ww_matmul(const ww_array *out, const ww_array *a, const ww_array *b, ww_stream stream);

/* A few fixed words for a status. */
WW_API const char *ww_status_string(ww_status status);

/* A sentence on this thread's latest failed call, valid until its next one. */
WW_API const char *ww_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
