// Runs the section of runtime calls that its argument names.
#include "launches.h"
#include "memory.h"
#include "streams.h"
#include "textures.h"

#include <map>
#include <string>

static void device() {
    int value = 0;
    size_t limit = 0;
    cudaDeviceProp card;
    SHOW(cudaSetDevice(64));
    SHOW(cudaGetDeviceProperties(&card, 64));
    SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
    SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
    SHOW(cudaGetDeviceProperties(&card, 0));
    VALUE(card.major), VALUE(card.multiProcessorCount), VALUE(card.sharedMemPerBlock), VALUE(card.maxGridSize[1]);
    VALUE(card.sharedMemPerBlockOptin), VALUE(card.l2CacheSize), VALUE(card.maxTexture3D[2]), VALUE(card.memPitch);
    for (int name = cudaLimitStackSize; name <= cudaLimitMaxL2FetchGranularity; name++) {
        if (name == cudaLimitPrintfFifoSize) continue;
        MUST(cudaDeviceGetLimit(&limit, cudaLimit(name)));
        printf("limit %d = %zu\n", name, limit);
    }
    SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    MUST(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    VALUE(limit);
    for (int code : {0, 1, 2, 9, 13, 400, 701, 710, 719, 5000})
        printf("%s: %s\n", cudaGetErrorName(cudaError_t(code)), cudaGetErrorString(cudaError_t(code)));
}

static void attributes() {
    for (int name = 1, value; name <= cudaDevAttrReservedSharedMemoryPerBlock; name++) {
        bool of_one_machine = name >= cudaDevAttrEccEnabled && name <= cudaDevAttrMemoryClockRate;
        bool not_in_header = name == 44 || name == 96 || name == 102 || name == 103 || name == 107 || name == 110;
        if (of_one_machine || not_in_header) continue;
        MUST(cudaDeviceGetAttribute(&value, cudaDeviceAttr(name), 0));
        printf("%d %d\n", name, value);
    }
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> sections = {
        {"device", device},       {"attributes", attributes},     {"launch_limits", launch_limits},
        {"functions", functions}, {"host_threads", host_threads}, {"failed_assert", failed_assert},
        {"trap", trap},           {"allocation", allocation},     {"pools", pools},
        {"copies", copies},       {"symbols", symbols},           {"streams", streams},
        {"capture", capture},     {"graph_nodes", graph_nodes},   {"graph_memory", graph_memory},
        {"textures", textures}};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc == 2) sections.at(argv[1])();
    return argc != 2;
}
