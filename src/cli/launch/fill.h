// The contents of a --launch buffer, made a piece at a time.
#pragma once
#include "cli/launch/bind.h"

typedef void FillSink(void *context, uint64_t offset, const void *bytes, size_t count);

// The same launch always gives the same contents.
bool fill_buffer(const BoundLaunch *launch, uint32_t index, FillSink *sink, void *context, Error *error);
