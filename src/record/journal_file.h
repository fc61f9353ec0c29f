// The layout of a journal file: a header, then entries, then zeros.
#pragma once
#include "record/journal.h"

#define JOURNAL_SUFFIX ".journal"

typedef struct {
    int32_t write_error; // the errno that cut the journal short, or 0
    JournalProgress progress;
} JournalHeader;

typedef enum { ENTRY_END, ENTRY_NAME, ENTRY_LAUNCH, ENTRY_HOST_FAULT, ENTRY_REFUSAL } EntryKind;

// Followed by `bytes` bytes, padded to ENTRY_ALIGNMENT. `kind` is stored last, so a kill leaves no half entry.
typedef struct {
    _Atomic uint32_t kind;
    uint32_t bytes;
    uint64_t count; // of launches
} JournalEntry;

enum { ENTRY_ALIGNMENT = _Alignof(JournalEntry) };
