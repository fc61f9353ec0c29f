#pragma once

_Noreturn void refuse_call(const char *name);
