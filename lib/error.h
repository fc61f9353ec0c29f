#ifndef WW_ERROR_H
#define WW_ERROR_H

#include "warpwise.h"

/* Sets the text that ww_last_error() returns on this thread. */
__attribute__((format(printf, 1, 2), cold)) void ww_set_error(const char *format, ...);

/* Evaluates to the status, after setting the text. */
#define WW_FAIL(status, ...) (ww_set_error(__VA_ARGS__), (status))

#endif
