// Streams, events and capture. Work runs at the call, so streams and events order nothing except while capturing.
#pragma once
#include "cuda/runtime/work.h"

typedef struct CUstream_st {
    unsigned long long id;
    unsigned flags;
    int priority;
    struct Capture *capture;
    cudaGraphNode_t *tail; // the captured nodes that the next one follows
} Stream;

typedef struct CUevent_st {
    bool timed, recorded;
    uint64_t nanoseconds;
    unsigned long long capture_id; // if it was last recorded in a capture
    cudaGraphNode_t *tail;
} Event;

Stream *stream_find(cudaStream_t handle); // also takes the default streams' names; NULL if it is no stream
cudaError_t event_stamp(Event *event);

cudaError_t capture_add(Stream *stream, const Work *work);
void capture_record(Stream *stream, Event *event);
cudaError_t capture_wait(Stream *stream, const Event *event);
void capture_leave(Stream *stream);
// These spoil the captures that forbid the call, and then return an error.
cudaError_t capture_check_unsafe_call(void);
cudaError_t capture_check_wait(const Stream *stream); // NULL for the whole device

cudaError_t capture_get_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
                             cudaGraph_t *graph, const cudaGraphNode_t **tail, size_t *tail_count);
cudaError_t capture_set_tail(cudaStream_t stream, const cudaGraphNode_t *nodes, size_t count, unsigned flags);
