// Reads what ptxas and nvdisasm print.
#include "machine/sass.h"

#include "base/containers.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 255 };

static const struct {
    const char *opcode;
    SassKind kind;
    PtxSpace space;
} OPCODES[] = {
    {"LD", SASS_LOAD, PTX_GENERIC},     {"LDG", SASS_LOAD, PTX_GLOBAL},     {"LDS", SASS_LOAD, PTX_SHARED},
    {"LDL", SASS_LOAD, PTX_LOCAL},      {"ST", SASS_STORE, PTX_GENERIC},    {"STG", SASS_STORE, PTX_GLOBAL},
    {"STS", SASS_STORE, PTX_SHARED},    {"STL", SASS_STORE, PTX_LOCAL},     {"ATOM", SASS_ATOMIC, PTX_GENERIC},
    {"ATOMG", SASS_ATOMIC, PTX_GLOBAL}, {"ATOMS", SASS_ATOMIC, PTX_SHARED}, {"RED", SASS_ATOMIC, PTX_GLOBAL},
    {"REDG", SASS_ATOMIC, PTX_GLOBAL},  {"BRA", SASS_BRANCH, PTX_GENERIC},  {"EXIT", SASS_BRANCH, PTX_GENERIC},
    {"VOTE", SASS_VOTE, PTX_GENERIC},   {"VOTEU", SASS_VOTE, PTX_GENERIC},
};

static const struct {
    const char *modifier;
    uint32_t width;
} WIDTHS[] = {{"U8", 1}, {"S8", 1}, {"U16", 2}, {"S16", 2}, {"64", 8}, {"128", 16}, {"256", 32}};

const NumberedInstruction *sass_instruction_on(const Assembly *assembly, uint32_t line) {
    size_t low = 0, high = assembly->numbered_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (assembly->numbered[middle].line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &assembly->numbered[low - 1] : NULL;
}

static const char *after(const char *text, const char *marker) {
    const char *found = text ? strstr(text, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

static bool starts_with_name(const char *text, const char *name, char then) {
    return !strncmp(text, name, strlen(name)) && text[strlen(name)] == then;
}

uint32_t sass_registers(const Assembly *assembly, const char *kernel) {
    const char *entry = assembly->log;
    do entry = after(entry, "Compiling entry function '");
    while (entry && !starts_with_name(entry, kernel, '\''));
    const char *count = after(entry, ": Used ");
    return count ? strtoul(count, NULL, 10) : 0;
}

// Such as `@!P0 LDG.E.64 R2, desc[UR8][R4.64+-0x10] ;`. Cuts the text up.
static SassInstruction read_instruction(char *text) {
    SassInstruction result = {.width = 4};
    const char *offset = strrchr(text, '[');
    offset = offset ? strstr(offset, "0x") : NULL;
    if (offset) result.offset = (int32_t)strtol(offset - (offset[-1] == '-'), NULL, 16);

    char *rest, *mnemonic = strtok_r(text, " ;", &rest);
    if (mnemonic && mnemonic[0] == '@') mnemonic = strtok_r(NULL, " ;", &rest);
    if (!mnemonic) return result;
    const char *opcode = strsep(&mnemonic, ".");
    for (size_t i = 0; i < COUNT_OF(OPCODES); i++) {
        if (strcmp(opcode, OPCODES[i].opcode) != 0) continue;
        result.kind = OPCODES[i].kind;
        result.space = OPCODES[i].space;
    }
    for (const char *modifier; result.kind && (modifier = strsep(&mnemonic, "."));) {
        for (size_t i = 0; i < COUNT_OF(WIDTHS); i++)
            if (!strcmp(modifier, WIDTHS[i].modifier)) result.width = WIDTHS[i].width;
        if (!strcmp(modifier, "POPC")) result.lanes = MACHINE_SAME_ADDRESS_MERGED;
        if (!strcmp(modifier, "CAS")) result.lanes = MACHINE_COMPARE_AND_SWAP;
        if (!strcmp(modifier, "CAST")) result.lanes = MACHINE_RETRY_LOOP;
    }
    return result;
}

static int by_source(const void *left, const void *right) {
    const SassInstruction *a = left, *b = right;
    uint32_t first = a->source == b->source ? a->number : a->source->text_offset;
    uint32_t second = a->source == b->source ? b->number : b->source->text_offset;
    return (first > second) - (first < second);
}

typedef struct {
    const Assembly *assembly;
    SassInstruction *code;
    const PtxInstruction *source;
    const SourcePlace *place;
    uint32_t branches, loops;
    struct {
        unsigned long key;
        bool value;
    } * passed_labels;
} Reader;

static void read_line(Reader *reader, char *line) {
    static const char LABEL[] = ".L_x_";
    const char *label_text = after(line, LABEL);
    unsigned long label = label_text ? strtoul(label_text, NULL, 10) : 0;
    if (label_text == line + strlen(LABEL)) {
        hmput(reader->passed_labels, label, true);
    } else if (after(line, "//## File")) {
        const char *number = after(after(line, ".nv_debug_ptx_txt"), "\", line ");
        uint32_t ptx_line = number ? strtoul(number, NULL, 10) : 0;
        const NumberedInstruction *found = sass_instruction_on(reader->assembly, ptx_line);
        reader->source = found && ptx_line <= found->last_line ? found->instruction : NULL;
    } else if (reader->source && after(line, "*/")) {
        SassInstruction instruction = read_instruction(strstr(line, "*/") + 2);
        if (!reader->source->place_is_guess) reader->place = &reader->source->place;
        instruction.source = reader->source;
        instruction.place = reader->place;
        instruction.number = arrlenu(reader->code);
        instruction.branches_before = reader->branches;
        instruction.loops_before = reader->loops;
        arrput(reader->code, instruction);
        reader->branches += instruction.kind == SASS_BRANCH;
        reader->loops += instruction.kind == SASS_BRANCH && label_text && hmget(reader->passed_labels, label);
    }
}

SassInstruction *sass_read(const Assembly *assembly, const char *kernel) {
    static const char SECTION[] = ".section\t.text.", ENTRY[] = "STO_CUDA_ENTRY";
    Reader reader = {.assembly = assembly};
    bool in_kernel = false, in_other_kernel = false;
    for (const char *start = assembly->listing, *end; *start; start = end + (*end != '\0')) {
        start += strspn(start, " \t");
        end = strchrnul(start, '\n');
        if (!strncmp(start, SECTION, strlen(SECTION))) {
            in_kernel = kernel && starts_with_name(start + strlen(SECTION), kernel, ',');
            in_other_kernel = false;
            reader.source = NULL;
            reader.place = NULL;
        } else if (start[0] == '.' && memmem(start, end - start, ENTRY, strlen(ENTRY))) {
            in_other_kernel = !in_kernel;
        } else if (!in_other_kernel) {
            char line[LONGEST_LINE + 1];
            *(char *)mempcpy(line, start, MIN(end - start, LONGEST_LINE)) = '\0';
            read_line(&reader, line);
        }
    }
    hmfree(reader.passed_labels);
    if (reader.code) qsort(reader.code, arrlenu(reader.code), sizeof *reader.code, by_source);
    return reader.code;
}

Span sass_take_before(Span *code, uint32_t offset) {
    const SassInstruction *low = code->begin, *high = code->end;
    while (low < high) {
        const SassInstruction *middle = low + (high - low) / 2;
        if (middle->source->text_offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    Span taken = {code->begin, low};
    code->begin = low;
    return taken;
}
