__device__ int offset;
static __device__ int own = 20;

__device__ int triple(int value) { return 3 * value + own; }
