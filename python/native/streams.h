/* Orders a call with the work of the libraries that own its arrays. */
#ifndef STREAMS_H
#define STREAMS_H

#include "view.h"

#include <cuda_runtime_api.h>

/* The stream of the first array that has one, or the default stream. */
ww_stream choose_stream(const view *views, int count);

/* Before the call, `stream` waits for the arrays' other streams. Afterwards they wait for it. */
cudaError_t order_before(const view *views, int count, ww_stream stream);
cudaError_t order_after(const view *views, int count, ww_stream stream);

#endif
