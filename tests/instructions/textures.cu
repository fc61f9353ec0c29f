// Fetches from textures and surfaces of many kinds, and prints a line for each case: its name, a tab, and its words.
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <string>
#include <vector>

enum Shape {
    LINEAR,
    PITCHED,
    ARRAY_1D,
    ARRAY_2D,
    ARRAY_3D,
    LAYERED_1D,
    LAYERED_2D,
    GATHER,
    INDEXED_2D,
    LEVEL_2D,
    CUBE
};
static const char *const SHAPES[] = {"linear", "pitched", "1d",      "2d",    "3d",  "a1d",
                                     "a2d",    "gather",  "indexed", "level", "cube"};

struct Format {
    const char *name;
    cudaChannelFormatKind kind;
    int bits, channels;
    bool as_unit_float;
};

static const Format FORMATS[] = {
    {"f32x4", cudaChannelFormatKindFloat, 32, 4, false},     {"f32", cudaChannelFormatKindFloat, 32, 1, false},
    {"f16x2", cudaChannelFormatKindFloat, 16, 2, false},     {"unorm8x4", cudaChannelFormatKindUnsigned, 8, 4, true},
    {"snorm8x2", cudaChannelFormatKindSigned, 8, 2, true},   {"unorm16", cudaChannelFormatKindUnsigned, 16, 1, true},
    {"snorm16x4", cudaChannelFormatKindSigned, 16, 4, true}, {"u8", cudaChannelFormatKindUnsigned, 8, 1, false},
    {"s16x2", cudaChannelFormatKindSigned, 16, 2, false},    {"s32x4", cudaChannelFormatKindSigned, 32, 4, false},
};

static int points = 256;
static unsigned seed = 1;
static float4 *places;
static uint4 *words;

static unsigned next_random() { return (seed = seed * 1664525 + 1013904223) >> 8; }

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

static void print_words(const std::string &name, int count) {
    check(cudaDeviceSynchronize());
    printf("%s\t", name.c_str());
    for (int at = 0; at < count; at++) printf("%x %x %x %x ", words[at].x, words[at].y, words[at].z, words[at].w);
    printf("\n");
}

template <class Texel> __global__ void fetch(Texel *out, const float4 *at, cudaTextureObject_t texture, Shape shape) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = at[i].x, y = at[i].y, z = at[i].z;
    int layer = (int)at[i].w;
    uint4 &raw = reinterpret_cast<uint4 &>(out[i]);
    switch (shape) {
    case LINEAR: out[i] = tex1Dfetch<Texel>(texture, (int)x); break;
    case ARRAY_1D: out[i] = tex1D<Texel>(texture, x); break;
    case ARRAY_3D: out[i] = tex3D<Texel>(texture, x, y, z); break;
    case LAYERED_1D: out[i] = tex1DLayered<Texel>(texture, x, layer); break;
    case LAYERED_2D: out[i] = tex2DLayered<Texel>(texture, x, y, layer); break;
    case GATHER: out[i] = i % 2 ? tex2Dgather<Texel>(texture, x, y, 0) : tex2Dgather<Texel>(texture, x, y, 1); break;
    case LEVEL_2D: out[i] = tex2DLod<Texel>(texture, x, y, 0); break;
    case CUBE: out[i] = texCubemap<Texel>(texture, x - 6, y - 6, z - 3); break;
    case INDEXED_2D:
        asm("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
            : "=r"(raw.x), "=r"(raw.y), "=r"(raw.z), "=r"(raw.w)
            : "l"(texture), "r"((int)x), "r"((int)y));
        break;
    default: out[i] = tex2D<Texel>(texture, x, y);
    }
}

__global__ void query(uint4 *out, cudaTextureObject_t texture) {
    asm("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];"
        : "=r"(out->x), "=r"(out->y), "=r"(out->z)
        : "l"(texture));
    out->w = 0;
}

struct Image {
    cudaResourceDesc resource;
    int width, height, depth;
};

// With `one_hot`, channel c is 1 in every fourth texel and else 0, so a fetch shows the filter's weights.
static Image make_image(Shape shape, const Format &format, bool one_hot = false, int width = 13) {
    bool is_row = shape == LINEAR || shape == ARRAY_1D || shape == LAYERED_1D;
    bool is_layered = shape == LAYERED_1D || shape == LAYERED_2D;
    Image image = {{}, one_hot ? 2 : width, is_row ? 1 : one_hot ? 2 : 8, is_layered || shape == ARRAY_3D ? 5 : 1};
    if (shape == CUBE) image.height = image.width, image.depth = 6;
    int bytes = format.bits / 8, row_bytes = image.width * format.channels * bytes;
    std::vector<char> texels(row_bytes * image.height * image.depth);
    for (size_t at = 0; at < texels.size() / bytes; at++) {
        unsigned bits = next_random() << 12;
        bits ^= next_random();
        float value = one_hot ? at < 16 && at / 4 == at % 4 : (float)(int)bits / (float)(1 << (20 + next_random() % 8));
        __half half = __float2half(value);
        const void *from = format.kind != cudaChannelFormatKindFloat ? &bits : bytes == 4 ? (void *)&value : &half;
        memcpy(&texels[at * bytes], from, bytes);
    }
    int sizes[4] = {};
    for (int channel = 0; channel < format.channels; channel++) sizes[channel] = format.bits;
    cudaChannelFormatDesc channels = cudaCreateChannelDesc(sizes[0], sizes[1], sizes[2], sizes[3], format.kind);
    if (shape == LINEAR || shape == PITCHED) {
        void *memory;
        size_t pitch;
        check(cudaMallocPitch(&memory, &pitch, row_bytes, image.height));
        check(cudaMemcpy2D(memory, pitch, texels.data(), row_bytes, row_bytes, image.height, cudaMemcpyHostToDevice));
        image.resource.resType = shape == LINEAR ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
        if (shape == LINEAR) image.resource.res.linear = {memory, channels, (size_t)row_bytes};
        if (shape == PITCHED)
            image.resource.res.pitch2D = {memory, channels, (size_t)image.width, (size_t)image.height, pitch};
        return image;
    }
    cudaMemcpy3DParms copy = {};
    cudaExtent extent = make_cudaExtent(image.width, is_row ? 0 : image.height, image.depth > 1 ? image.depth : 0);
    unsigned flags =
        shape == GATHER ? cudaArrayTextureGather : cudaArraySurfaceLoadStore | is_layered * cudaArrayLayered;
    check(cudaMalloc3DArray(&copy.dstArray, &channels, extent, shape == CUBE ? cudaArrayCubemap : flags));
    copy.srcPtr = make_cudaPitchedPtr(texels.data(), row_bytes, image.width, image.height);
    copy.extent = make_cudaExtent(image.width, image.height, image.depth);
    copy.kind = cudaMemcpyHostToDevice;
    check(cudaMemcpy3D(&copy));
    image.resource.resType = cudaResourceTypeArray;
    image.resource.res.array.array = copy.dstArray;
    return image;
}

// Mostly inside; some far outside, on texel edges, or not numbers.
static float coordinate(int size, bool normalized) {
    static const float ODD[] = {NAN, INFINITY, -INFINITY, 1e9F, -1e9F, -0.0F, -1e-9F, 1e-9F};
    unsigned kind = next_random() % 32;
    float texels = (float)next_random() / (1 << 24) * (float)(kind < 20 ? size : 5 * size) - (kind < 20 ? 0 : 2 * size);
    if (kind % 4 == 0) texels = floorf(2 * texels) / 2;
    return kind == 31 ? ODD[next_random() % 8] : normalized ? texels / (float)size : texels;
}

static void try_texture(const char *label, const Image &image, Shape shape, const Format &format, int edge,
                        bool normalized, bool linear) {
    cudaTextureDesc sampler = {};
    for (cudaTextureAddressMode &mode : sampler.addressMode) mode = (cudaTextureAddressMode)edge;
    bool gives_floats = format.kind == cudaChannelFormatKindFloat || format.as_unit_float;
    for (int channel = 0; channel < 4; channel++) sampler.borderColor[channel] = gives_floats ? 0.3F * channel : 0;
    sampler.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
    sampler.readMode = format.as_unit_float ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    sampler.normalizedCoords = normalized;
    cudaTextureObject_t texture;
    check(cudaCreateTextureObject(&texture, &image.resource, &sampler, nullptr));
    for (int at = 0; at < points; at++)
        places[at] = {coordinate(image.width, normalized), coordinate(image.height, normalized),
                      coordinate(image.depth, normalized), (float)(next_random() % 8) - 1};
    if (shape == LINEAR || shape == INDEXED_2D)
        for (int at = 0; at < points; at++) places[at] = {next_random() % 19 - 3.0F, next_random() % 12 - 2.0F, 0, 0};
    if (gives_floats) fetch<<<points / 32, 32>>>((float4 *)words, places, texture, shape);
    if (!gives_floats) fetch<<<points / 32, 32>>>((int4 *)words, places, texture, shape);
    static const char *const EDGES[] = {" wrap", " clamp", " mirror", " border"};
    std::string name = std::string(label) + SHAPES[shape] + " " + format.name + EDGES[edge];
    print_words(name + (normalized ? " normalized" : "") + (linear ? " filtered" : ""), points);
    if (shape >= ARRAY_1D && shape <= ARRAY_3D && edge == 0 && !normalized && !linear && &format == FORMATS) {
        query<<<1, 1>>>(words, texture);
        print_words("query " + name, 1);
    }
    check(cudaDestroyTextureObject(texture));
}

// Each thread has a texel of its own, or a place outside.
__global__ void write_surface(cudaSurfaceObject_t surface, Shape shape) {
    int x = threadIdx.x - 1, y = threadIdx.y - 1, z = threadIdx.z;
    uint4 texel = make_uint4(x, y, z, 7);
    if (x % 3 == 0) return;
    if (shape == ARRAY_1D && y == 0 && z == 0) surf1Dwrite(texel, surface, 16 * x, cudaBoundaryModeZero);
    if (shape == ARRAY_2D && z == 0) surf2Dwrite((short)(x * y), surface, 16 * x + 2, y, cudaBoundaryModeZero);
    if (shape == ARRAY_3D) surf3Dwrite(make_uint2(x, y), surface, 16 * x + 8, y, z, cudaBoundaryModeZero);
    if (shape == LAYERED_1D && y == 0)
        surf1DLayeredwrite(make_uchar4(x, 1, z, 2), surface, 16 * x, z, cudaBoundaryModeZero);
    if (shape == LAYERED_2D) surf2DLayeredwrite(texel, surface, 16 * x, y, z, cudaBoundaryModeZero);
}

template <cudaSurfaceBoundaryMode MODE>
__global__ void read_surface(uint4 *out, cudaSurfaceObject_t surface, Shape shape) {
    int x = 16 * (threadIdx.x - 1), y = threadIdx.y - 1, z = threadIdx.z;
    out += (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (shape == ARRAY_1D) *out = surf1Dread<uint4>(surface, x, MODE);
    if (shape == ARRAY_3D) *out = surf3Dread<uint4>(surface, x, y, z, MODE);
    if (shape == LAYERED_1D) *out = surf1DLayeredread<uint4>(surface, x, z, MODE);
    if (shape == LAYERED_2D) *out = surf2DLayeredread<uint4>(surface, x, y, z, MODE);
    if (shape != ARRAY_2D) return;
    *out = make_uint4(surf2Dread<unsigned>(surface, x, y, MODE), surf2Dread<uchar2>(surface, x + 2, y, MODE).y, 0, 0);
    asm("suq.width.b32 %0, [%2]; suq.height.b32 %1, [%2];" : "=r"(out->z), "=r"(out->w) : "l"(surface));
}

static void try_surface(Shape shape) {
    Image image = make_image(shape, FORMATS[9]);
    cudaSurfaceObject_t surface;
    check(cudaCreateSurfaceObject(&surface, &image.resource));
    dim3 block(16, 10, 6);
    write_surface<<<1, block>>>(surface, shape);
    read_surface<cudaBoundaryModeZero><<<1, block>>>(words, surface, shape);
    print_words(std::string("surface zero ") + SHAPES[shape], 960);
    read_surface<cudaBoundaryModeClamp><<<1, block>>>(words, surface, shape);
    print_words(std::string("surface clamp ") + SHAPES[shape], 960);
}

int main(int argument_count, char **arguments) {
    if (argument_count > 1) points = atoi(arguments[1]);
    check(cudaMallocManaged(&places, points * sizeof *places));
    check(cudaMallocManaged(&words, (points + 960) * sizeof *words));
    for (Shape shape : {ARRAY_1D, ARRAY_2D, ARRAY_3D}) {
        Image image = make_image(shape, FORMATS[0], true);
        for (bool normalized : {false, true}) try_texture("weights ", image, shape, FORMATS[0], 1, normalized, true);
    }
    for (int shape = LINEAR; shape <= LEVEL_2D; shape++)
        for (const Format &format : FORMATS) {
            Image image = make_image((Shape)shape, format);
            bool by_index = shape == LINEAR || shape == INDEXED_2D;
            bool filters = !by_index && (format.kind == cudaChannelFormatKindFloat || format.as_unit_float);
            bool tries_all = &format == FORMATS || shape == ARRAY_2D;
            if (shape == GATHER && format.channels < 2) continue;
            for (int edge = 0; edge < 4; edge++)
                for (int normalized = 0; normalized <= !by_index; normalized++)
                    for (int linear = 0; linear <= filters; linear++)
                        if (tries_all || (edge == 1 && !normalized))
                            try_texture("", image, (Shape)shape, format, edge, normalized, linear);
        }
    for (Shape shape : {ARRAY_1D, ARRAY_2D, ARRAY_3D, LAYERED_1D, LAYERED_2D}) try_surface(shape);
    Image cube = make_image(CUBE, FORMATS[0]);
    for (int edge = 0; edge < 4; edge++)
        for (bool linear : {false, true}) try_texture("", cube, CUBE, FORMATS[0], edge, false, linear);
    try_texture("", cube, CUBE, FORMATS[0], 1, true, true);
    for (int width : {1000, 5000, 30000})
        try_texture((std::to_string(width) + " ").c_str(), make_image(ARRAY_2D, FORMATS[1], false, width), ARRAY_2D,
                    FORMATS[1], 0, true, true);
}
