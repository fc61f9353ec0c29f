#include "error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[512];

void ww_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
}

const char *ww_last_error(void) { return last_error; }

const char *ww_status_string(ww_status status) {
    switch (status) {
    case WW_OK: return "no error";
    case WW_ERROR_ARGUMENT: return "invalid argument";
    case WW_ERROR_SHAPE: return "mismatched shapes";
    case WW_ERROR_TYPE: return "mismatched or unsupported types";
    case WW_ERROR_DEVICE: return "arrays are not on one GPU";
    case WW_ERROR_OVERLAP: return "the output overlaps itself";
    case WW_ERROR_MEMORY: return "out of device memory";
    case WW_ERROR_CUDA: return "CUDA error";
    }
    return "unknown status";
}
