// What sums and scans share: the arithmetic of each type, and the combining of a line's segments.
#pragma once

#include "tile.cuh"

#include <type_traits>

// Signed integers are handled as unsigned ones, which gives the same bits and defines overflow.
template <class T> struct Wider { using Type = T; };
template <> struct Wider<uint8_t> { using Type = uint32_t; };
template <> struct Wider<half> { using Type = float; };
template <> struct Wider<nv_bfloat16> { using Type = float; };
template <class T> using Wide = typename Wider<T>::Type;

// The effect of some elements on a running sum.
template <class Number> struct Total {
    Number value;

    static __device__ __forceinline__ Total none() { return {0}; }
    __device__ __forceinline__ Total then(Total later) const { return {value + later.value}; }
};

template <class State> struct Combined {
    State before, all; // the segments ahead of this thread's, and the whole line
};

template <class State> static __device__ __forceinline__ State *exchange_area(const ww_lines &lines) {
    return reinterpret_cast<State *>(staged_bytes + lines.exchange);
}

// Combines the first `count` segments of each line, in an order that depends on nothing but `count`: in rounds, each
// thread takes in the results of up to three threads before it. All threads of the block call this, idle ones too.
template <class State>
static __device__ __forceinline__ Combined<State> combine_segments(State mine, uint32_t segment, uint32_t count,
                                                                   const ww_team &team, State *exchange) {
    constexpr uint32_t radix = 4;
    if (team.size.value == 1) return {State::none(), mine};
    State *const own = exchange + threadIdx.x;
#pragma unroll 1
    for (uint32_t distance = 1;; distance *= radix) {
        __syncthreads();
        *own = mine;
        __syncthreads();
        if (distance >= count) break;
#pragma unroll
        for (uint32_t i = 1; i < radix; i++)
            if (segment >= i * distance && segment < count) mine = (own - i * distance * team.neighbour)->then(mine);
    }
    if (segment >= team.size.value) return {State::none(), State::none()};
    return {segment ? *(own - team.neighbour) : State::none(), own[int32_t((count - 1 - segment) * team.neighbour)]};
}

// Picks a kernel from a family with a member `kernel<T>`.
template <class Family> static auto arithmetic_kernel(ww_type type) {
    switch (type) {
    case WW_UINT8: return Family::template kernel<uint8_t>;
    case WW_INT32: return Family::template kernel<uint32_t>;
    case WW_INT64: return Family::template kernel<uint64_t>;
    case WW_FLOAT16: return Family::template kernel<half>;
    case WW_BFLOAT16: return Family::template kernel<nv_bfloat16>;
    case WW_FLOAT32: return Family::template kernel<float>;
    default: return Family::template kernel<double>;
    }
}
