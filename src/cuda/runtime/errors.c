// The names and descriptions of error codes, and the refusal of a call that is not served.
#include "cuda/runtime/refused.h"
#include "cuda/runtime/runtime.h"

static const char unrecognized[] = "unrecognized error code";

const char *cudaGetErrorName(cudaError_t error) {
#define ERROR_CODE(name)                                                                                               \
    if (error == name) return #name;
#include "runtime_errors.inc"
    return unrecognized;
}

// Programs print and compare these, so the codes that this runtime returns have CUDA's wording.
const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotSupported: return "operation not supported";
    default: return cudaGetErrorName(error);
    }
}

void refuse_call(const char *name) {
    runtime_enter();
    SourcePlace place = simulator_host_place(runtime.simulator);
    if (!place.file) runtime_refuse("the program calls %s, which warpwise does not support", name);
    runtime_refuse("%s:%u: the program calls %s, which warpwise does not support", place.file, place.line, name);
}
