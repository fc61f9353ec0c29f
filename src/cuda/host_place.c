#include "cuda/host_place.h"

#include "base/containers.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_STACK = 64 };

// The standard search for separate debug files may ask servers, and finds only the system's code.
static int no_separate_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                            const char *link, GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

static Dwfl_Module *module_at(HostPlaces *places, Dwarf_Addr address) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = no_separate_file};
    if (!places->modules) places->modules = or_out_of_memory(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_addrmodule(places->modules, address);
    if (module) return module;
    dwfl_report_begin(places->modules);
    dwfl_linux_proc_report(places->modules, getpid());
    dwfl_report_end(places->modules, NULL, NULL);
    return dwfl_addrmodule(places->modules, address);
}

// nvcc's generated launch stubs are no more the user's than its headers are.
static bool is_users(const char *file) { return file && !ptx_is_library_file(file) && !strstr(file, ".cudafe1."); }

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

// Goes outwards through inlined calls until it reaches the user's code.
static SourcePlace inlined_from(Dwarf_Die *unit, Dwarf_Addr address) {
    SourcePlace place = {0};
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files;
    int count = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && !place.file; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
        const char *file = dwarf_filesrc(files, number_attribute(&scopes[i], DW_AT_call_file), NULL, NULL);
        if (is_users(file)) place = (SourcePlace){.file = file, .line = number_attribute(&scopes[i], DW_AT_call_line)};
    }
    free(innermost);
    free(scopes);
    return place;
}

// There is no column: the host compiler sees lines that nvcc has rewritten.
static SourcePlace look_up(HostPlaces *places, Dwarf_Addr address) {
    Dwfl_Module *own = module_at(places, (Dwarf_Addr)look_up), *module = module_at(places, address);
    Dwarf_Addr bias;
    Dwarf_Die *unit = module && module != own ? dwfl_module_addrdie(module, address, &bias) : NULL;
    Dwfl_Line *line = unit ? dwfl_module_getsrc(module, address) : NULL;
    if (!line) return (SourcePlace){0};
    int number = 0;
    SourcePlace place = {.file = dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL)};
    place.line = (uint32_t)number;
    if (!is_users(place.file)) place = inlined_from(unit, address - bias);
    if (!place.file) return place;
    const char *folder = place.file[0] == '/' ? NULL : dwfl_line_comp_dir(line);
    place.file = arena_format(&places->arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", place.file);
    return place;
}

static SourcePlace place_of_call(HostPlaces *places, const void *return_address) {
    ptrdiff_t known = hmgeti(places->by_address, return_address);
    if (known >= 0) return places->by_address[known].value;
    SourcePlace place = look_up(places, (Dwarf_Addr)return_address - 1);
    hmput(places->by_address, return_address, place);
    return place;
}

SourcePlace host_place(HostPlaces *places, const void *caller) {
    SourcePlace place = caller ? place_of_call(places, caller) : (SourcePlace){0};
    void *frames[DEEPEST_STACK];
    int depth = place.file ? 0 : backtrace(frames, DEEPEST_STACK);
    for (int i = 0; i < depth && !place.file; i++) place = place_of_call(places, frames[i]);
    return place;
}

void host_places_release(HostPlaces *places) {
    dwfl_end(places->modules);
    hmfree(places->by_address);
    arena_release(&places->arena);
}
