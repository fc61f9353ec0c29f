// A launch that outlives the journal's call. Several findings may share one.
#pragma once
#include "record/record.h"

typedef struct {
    LaunchRecord record;
    Arena arena;
    uint32_t owners;
} KeptLaunch;

KeptLaunch *kept_create(const LaunchRecord *launch); // with one owner
KeptLaunch *kept_share(KeptLaunch *kept);
void kept_release(KeptLaunch *kept); // may be NULL
