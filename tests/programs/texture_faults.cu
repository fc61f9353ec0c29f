// Texture and surface accesses that fault, and a warp whose lanes use different textures.
#include <cstdio>

extern "C" __global__ void alternate(int *out, cudaTextureObject_t even, cudaTextureObject_t odd) {
    out[threadIdx.x] = tex1Dfetch<int>(threadIdx.x % 2 ? odd : even, threadIdx.x);
}

extern "C" __global__ void from_freed(int *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x); // freed
}

extern "C" __global__ void never_created(int *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex2D<int>(texture, 1, 1); // no object
}

extern "C" __global__ void past_the_row(cudaSurfaceObject_t surface) {
    surf2Dwrite(1, surface, 4 * threadIdx.x, 0); // trap
}

static cudaTextureObject_t texture_over(int *memory, int count) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {memory, cudaCreateChannelDesc<int>(), count * sizeof *memory};
    cudaTextureDesc sampler = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
    return texture;
}

int main() {
    int *out, *first, *second;
    for (int **memory : {&out, &first, &second}) cudaMallocManaged(memory, 32 * sizeof(int));
    for (int at = 0; at < 32; at++) first[at] = at + 1, second[at] = -at;
    cudaTextureObject_t even = texture_over(first, 4), odd = texture_over(second, 32);
    alternate<<<1, 6>>>(out, even, odd);
    cudaDeviceSynchronize();
    for (int at = 0; at < 6; at++) printf("%d ", out[at]);

    cudaFree(second);
    from_freed<<<1, 32>>>(out, odd);
    never_created<<<1, 32>>>(out, 0);

    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaChannelFormatDesc channels = cudaCreateChannelDesc<int>();
    cudaMallocArray(&resource.res.array.array, &channels, 31, 4, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &resource);
    past_the_row<<<1, 32>>>(surface);
    cudaDeviceSynchronize();
}
