// The rules by which CUDA refuses a launch.
#pragma once
#include "cuda/simulator.h"

// SIMULATOR_RAN if the launch is allowed; otherwise `reason` gives the figure and its limit.
SimulatorStatus launch_check(const Gpu *gpu, const KernelInfo *kernel, const SimulatorLaunch *launch, Error *reason);
uint32_t launch_resident_blocks(const Gpu *gpu, const KernelInfo *kernel, const LaunchConfig *config);
