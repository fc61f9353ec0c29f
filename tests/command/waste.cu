// Kernels that waste memory traffic, each beside one that must stay quiet. Tests find lines by their comments.
struct Body {
    float x, y, z, mass, charge, spin;
};
struct View {
    int length;
    float *data;
};

__global__ void strided(float *to, const float *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[8 * i]; // strided
}

__global__ void sliced(float *data, int each) {
#pragma unroll 1
    for (int i = 0; i < each; i++) data[threadIdx.x * each + i] += 1; // sliced
}

__global__ void by_columns(float *matrix, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    matrix[x * n + y] = 1; // by_columns
}

__global__ void transposed(float *to, const float *from, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    to[x * n + y] = from[y * n + x]; // transposed
}

__global__ void narrow(float *matrix, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    matrix[y * n + x] = 1; // narrow
}

__global__ void fields(Body *bodies) {
    bodies[blockIdx.x * blockDim.x + threadIdx.x].mass = 1; // fields
}

namespace {
__global__ void viewed(View view) {
    view.data[16 * threadIdx.x] = view.length; // viewed
}
} // namespace

__global__ void scattered(float *to) {
    to[threadIdx.x * threadIdx.x * 37 % 4099] = 1; // scattered
}

template <int COLUMNS> __global__ void tiled(float *to) {
    __shared__ float tile[32][COLUMNS];
    tile[threadIdx.y][threadIdx.x] = threadIdx.x;
    __syncthreads();
    to[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y]; // tiled
}

__global__ void wide_rows(float *to) {
    __shared__ __align__(16) float tile[32][32];
    if (threadIdx.x < 8) ((float4 *)tile[threadIdx.y])[threadIdx.x] = ((float4 *)to)[threadIdx.x];
    __syncthreads();
    to[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y]; // wide_rows
}

__global__ void halo(float *to) {
    __shared__ float tile[16][18];
    tile[threadIdx.y][threadIdx.x] = threadIdx.x; // halo
    __syncthreads();
    if (threadIdx.x == 0) to[0] = tile[threadIdx.y][3];
}

__global__ void sparse(float *to) {
    if (threadIdx.x % 4 == 0) to[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

__global__ void broadcast(float *to, const float *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[blockIdx.x];
}

__global__ void shifted(float *to, const float *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i + 1];
}

__global__ void mostly_fine(float *to, const float *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] + (i < 32 ? from[64 * i] : 0);
}

__global__ void counted(int *to) {
    __shared__ int bins[2];
    if (threadIdx.x < 2) bins[threadIdx.x] = 0;
    __syncthreads();
    to[threadIdx.x] = atomicAdd(&bins[threadIdx.x % 2], threadIdx.x);
}

__global__ void alone(float *data, int n) { // alone
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] += 1;
}

__global__ void brief(float *data) { data[threadIdx.x] = 1; }

int main() {
    const int n = 1 << 20;
    float *a, *b;
    cudaMalloc(&a, n * sizeof(float));
    cudaMalloc(&b, n * sizeof(float));
    cudaMemset(a, 0, n * sizeof(float));
    cudaMemset(b, 0, n * sizeof(float));

    strided<<<2, 256>>>(a, b);
    sliced<<<1, 64>>>(a, 16);
    for (int repeat = 0; repeat < 3; repeat++) strided<<<64, 256>>>(a, b);
    by_columns<<<dim3(4, 16), dim3(32, 8)>>>(a, 128);
    transposed<<<dim3(4, 16), dim3(32, 8)>>>(a, b, 128);
    narrow<<<dim3(64, 2), dim3(2, 64)>>>(a, 128);
    fields<<<4, 256>>>((Body *)a);
    viewed<<<1, 256>>>(View{n, a});
    scattered<<<1, 256>>>(a);
    tiled<32><<<1, dim3(32, 32)>>>(a);
    tiled<33><<<1, dim3(32, 32)>>>(a);
    wide_rows<<<1, dim3(32, 32)>>>(a);
    halo<<<8, dim3(16, 16)>>>(a);
    sparse<<<64, 256>>>(a);
    broadcast<<<64, 256>>>(a, b);
    shifted<<<64, 256>>>(a, b);
    mostly_fine<<<64, 256>>>(a, b);
    counted<<<1, 256>>>((int *)a);
    alone<<<1, 256>>>(a, n);
    alone<<<1024, 256>>>(a, n);
    brief<<<1, 32>>>(a);
}
