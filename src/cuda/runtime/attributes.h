// The card as cudaDeviceGetAttribute and cudaGetDeviceProperties describe it.
#pragma once
#include "cuda/runtime/runtime.h"

int device_attribute(enum cudaDeviceAttr attribute);
cudaError_t device_describe(struct cudaDeviceProp *properties, int device);
