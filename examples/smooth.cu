// A kernel with no host program, and two bugs that a GPU would usually let pass.
//     warpwise check examples/smooth.cu --launch 'smooth<<<4, 256>>>(float[1000], float[1000], 1000)'

// Averages each value with the one before it in its block.
__global__ void smooth(float *out, const float *in, int n) {
    __shared__ float window[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    window[t] = i < n ? in[i] : 0;
    float before = window[max(t - 1, 0)];
    out[i] = (before + window[t]) / 2;
}
