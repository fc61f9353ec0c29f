// The patterns' kernels. Inputs are small whole numbers, so every form must give exactly the expected result.
#include "patterns.h"

constexpr int tile = 32, threads = 256;

static unsigned blocks_for(size_t count, int per_block) { return unsigned((count + per_block - 1) / per_block); }
static __host__ __device__ size_t elements(operands o) { return size_t(o.rows) * o.columns; }
static __device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class T> constexpr ww_type type_of = WW_INT32;
template <> constexpr ww_type type_of<float> = WW_FLOAT32;
template <> constexpr ww_type type_of<double> = WW_FLOAT64;

template <class T> static ww_array matrix(void *data, int64_t rows, int64_t columns) {
    const int64_t shape[] = {rows, columns};
    return ww_contiguous(data, type_of<T>, 2, shape);
}

template <class T> __global__ void fill_array(T *array, size_t count, unsigned seed) {
    const size_t i = thread_index();
    unsigned hash = (unsigned(i) + seed) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    if (i < count) array[i] = T(hash >> 26);
}

template <class T> static void fill(operands o) {
    const size_t a = o.depth ? size_t(o.rows) * o.depth : elements(o), b = o.depth ? size_t(o.depth) * o.columns : a;
    fill_array<<<blocks_for(a, threads), threads>>>(static_cast<T *>(o.a), a, 1);
    if (o.b) fill_array<<<blocks_for(b, threads), threads>>>(static_cast<T *>(o.b), b, 1u << 30);
}

// Expected::at(a, b, o, row, column) gives one element of the output from the definition.
template <class T, class Expected> __global__ void compare(operands o, unsigned *errors) {
    const size_t i = thread_index();
    if (i >= elements(o)) return;
    const T expected = Expected::at(static_cast<T *>(o.a), static_cast<T *>(o.b), o, i / o.columns, i % o.columns);
    if (!(static_cast<T *>(o.out)[i] == expected)) atomicAdd(errors, 1);
}

template <class T, class Expected> static void count_errors(operands o, unsigned *errors) {
    compare<T, Expected><<<blocks_for(elements(o), threads), threads>>>(o, errors);
}

// Adding vectors and matrices.

struct Sum {
    template <class T> static __device__ T at(const T *a, const T *b, operands o, size_t row, size_t column) {
        return a[row * o.columns + column] + b[row * o.columns + column];
    }
};

template <bool Coalesced> __global__ void add_in_one_block(float *out, const float *a, const float *b, int count) {
    const int share = count / threads;
    for (int step = 0; step < share; step++) {
        const int i = Coalesced ? step * threads + threadIdx.x : threadIdx.x * share + step;
        out[i] = a[i] + b[i];
    }
}

template <bool Coalesced> static ww_status add_vectors(operands o) {
    add_in_one_block<Coalesced><<<1, threads>>>((float *)o.out, (float *)o.a, (float *)o.b, o.columns);
    return WW_OK;
}

// With Coalesced, threadIdx.x runs along a row of the output; without, down a column.
template <bool Coalesced> static __device__ int2 find_column_and_row() {
    const int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
    return Coalesced ? int2{x, y} : int2{y, x};
}

template <bool Coalesced> static dim3 tile_grid(operands o) {
    const unsigned across = blocks_for(o.columns, tile), down = blocks_for(o.rows, tile);
    return Coalesced ? dim3(across, down) : dim3(down, across);
}

template <class T, class Expected, bool Coalesced> __global__ void one_thread_each(operands o) {
    const auto [column, row] = find_column_and_row<Coalesced>();
    if (row >= o.rows || column >= o.columns) return;
    static_cast<T *>(o.out)[size_t(row) * o.columns + column] =
        Expected::at(static_cast<T *>(o.a), static_cast<T *>(o.b), o, row, column);
}

template <class T, class Expected, bool Coalesced> static ww_status by_definition(operands o) {
    one_thread_each<T, Expected, Coalesced><<<tile_grid<Coalesced>(o), dim3(tile, tile)>>>(o);
    return WW_OK;
}

template <class T> static ww_status library_add(operands o) {
    const ww_array out = matrix<T>(o.out, o.rows, o.columns);
    const ww_array a = matrix<T>(o.a, o.rows, o.columns), b = matrix<T>(o.b, o.rows, o.columns);
    return ww_add(&out, &a, &b, nullptr);
}

// Transposing.

struct Transpose {
    static __device__ double at(const double *a, const double *, operands o, size_t row, size_t column) {
        return a[column * o.rows + row];
    }
};

constexpr int rows_at_once = threads / tile;

__global__ void transpose_through_tile(double *out, const double *a, int rows, int columns) {
    __shared__ double staged[tile][tile + 1];
    const int top = blockIdx.y * tile, left = blockIdx.x * tile, lane = threadIdx.x;
    for (int i = threadIdx.y; i < tile; i += rows_at_once)
        if (left + i < columns && top + lane < rows) staged[i][lane] = a[size_t(left + i) * rows + top + lane];
    __syncthreads();
    for (int i = threadIdx.y; i < tile; i += rows_at_once)
        if (top + i < rows && left + lane < columns) out[size_t(top + i) * columns + left + lane] = staged[lane][i];
}

static ww_status tiled_transpose(operands o) {
    transpose_through_tile<<<tile_grid<true>(o), dim3(tile, rows_at_once)>>>((double *)o.out, (double *)o.a, o.rows,
                                                                             o.columns);
    return WW_OK;
}

static ww_status library_transpose(operands o) {
    const ww_array out = matrix<double>(o.out, o.rows, o.columns);
    const ww_array a = ww_swap_axes(matrix<double>(o.a, o.columns, o.rows), 0, 1);
    return ww_copy(&out, &a, nullptr);
}

// Multiplying matrices.

struct Product {
    static __device__ float at(const float *a, const float *b, operands o, size_t row, size_t column) {
        float sum = 0;
        for (int k = 0; k < o.depth; k++) sum += a[row * o.depth + k] * b[size_t(k) * o.columns + column];
        return sum;
    }
};

__global__ void multiply_through_tiles(float *out, const float *a, const float *b, int rows, int columns, int depth) {
    __shared__ float from_a[tile][tile], from_b[tile][tile];
    const auto [column, row] = find_column_and_row<true>();
    const int x = threadIdx.x, y = threadIdx.y;
    float sum = 0;
    for (int start = 0; start < depth; start += tile) {
        from_a[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
        from_b[y][x] = start + y < depth && column < columns ? b[(start + y) * columns + column] : 0;
        __syncthreads();
        for (int k = 0; k < tile; k++) sum += from_a[y][k] * from_b[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns) out[row * columns + column] = sum;
}

static ww_status tiled_product(operands o) {
    multiply_through_tiles<<<tile_grid<true>(o), dim3(tile, tile)>>>((float *)o.out, (float *)o.a, (float *)o.b, o.rows,
                                                                     o.columns, o.depth);
    return WW_OK;
}

// Walking down columns.

struct Copy {
    static __device__ float at(const float *a, const float *, operands o, size_t row, size_t column) {
        return a[row * o.columns + column];
    }
};

struct RunningSum {
    static __device__ float at(const float *a, const float *, operands o, size_t row, size_t column) {
        float sum = 0;
        for (size_t above = 0; above <= row; above++) sum += a[above * o.columns + column];
        return sum;
    }
};

// The threads with one threadIdx.x share a column. Only a thread that has the column to itself can accumulate.
template <bool Accumulates>
__global__ void walk_columns(float *__restrict__ out, const float *__restrict__ a, int rows, int columns) {
    const size_t column = thread_index();
    float state = 0;
    for (int row = threadIdx.y; row < rows; row += blockDim.y) {
        state = a[size_t(row) * columns + column] + (Accumulates ? state : 0);
        out[size_t(row) * columns + column] = state;
    }
}

template <bool Accumulates, int Width, int Height> static ww_status walk(operands o) {
    walk_columns<Accumulates>
        <<<o.columns / Width, dim3(Width, Height)>>>((float *)o.out, (float *)o.a, o.rows, o.columns);
    return WW_OK;
}

template <bool Accumulates> static ww_status library_walk(operands o) {
    const ww_array out = matrix<float>(o.out, o.rows, o.columns), a = matrix<float>(o.a, o.rows, o.columns);
    return Accumulates ? ww_cumsum(&out, &a, 0, nullptr) : ww_copy(&out, &a, nullptr);
}

template <class T, class Expected>
constexpr pattern make(const char *name, const char *slow_because, int rows, int columns, int depth, int inputs,
                       ww_status (*slow)(operands), ww_status (*coalesced)(operands), ww_status (*library)(operands)) {
    const size_t out = sizeof(T) * rows * columns;
    const size_t a = depth ? sizeof(T) * rows * depth : out, b = depth ? sizeof(T) * depth * columns : out;
    return {name,
            slow_because,
            rows,
            columns,
            depth,
            out,
            a,
            inputs == 2 ? b : 0,
            fill<T>,
            {slow, coalesced, library},
            count_errors<T, Expected>};
}

const pattern patterns[] = {
    make<int, Sum>("add int32 2048x2048", "neighbouring threads take different rows", 2048, 2048, 0, 2,
                   by_definition<int, Sum, false>, by_definition<int, Sum, true>, library_add<int>),
    make<int, Sum>("add int32 1024x2048", "neighbouring threads take different rows", 1024, 2048, 0, 2,
                   by_definition<int, Sum, false>, by_definition<int, Sum, true>, library_add<int>),
    make<float, Sum>("add float32 1048576", "each thread takes a slice (and both forms use one block)", 1, 1 << 20, 0,
                     2, add_vectors<false>, add_vectors<true>, library_add<float>),
    make<double, Transpose>("transpose float64 10000x10000", "neighbouring threads write different rows", 10000, 10000,
                            0, 1, by_definition<double, Transpose, false>, tiled_transpose, library_transpose),
    make<float, Product>("multiply float32 500x1000x250", "neighbouring threads take different rows", 500, 250, 1000, 2,
                         by_definition<float, Product, false>, tiled_product, nullptr),
    make<float, Copy>("copy columns float32 1024x1024", "a block is one column wide", 1024, 1024, 0, 1,
                      walk<false, 1, 1024>, walk<false, 32, 32>, library_walk<false>),
    make<float, RunningSum>("cumsum float32 1024x1024", "a block is one column wide", 1024, 1024, 0, 1,
                            walk<true, 1, 1>, walk<true, 32, 1>, library_walk<true>),
};
const int pattern_count = sizeof patterns / sizeof *patterns;
