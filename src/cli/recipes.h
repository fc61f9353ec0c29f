// How `exec` saw each source compiled, kept in the user's cache folder. A later `exec` that only runs the program can
// then still compile it for its names. Nothing here is needed for a check, so failures are silent.
#pragma once
#include "cli/names_job.h"

void recipe_save(Arena *arena, const char *source, const Recipe *recipe);
bool recipe_load(Arena *arena, const char *source, Recipe *recipe);
