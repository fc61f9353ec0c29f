// Records on their way from the processes that launch kernels to the command that reports them.
// Each process appends to a file of its own in one folder. What is appended survives a crash or a kill.
#pragma once
#include "record/record.h"

typedef struct Journal Journal;

Journal *journal_create(const char *folder, Error *error);
void journal_close(Journal *journal);
// Folds into the last launch if their figures are equal.
void journal_add_launch(Journal *journal, const LaunchRecord *launch);
void journal_add_host_fault(Journal *journal, const FaultRecord *fault);
// Why the check cannot go on: an unsupported instruction or runtime call, or a limit.
void journal_add_refusal(Journal *journal, const char *message);

typedef struct {
    char kernel[256]; // as PTX spells it; empty between launches
    uint64_t launches, blocks_done, blocks_total;
} JournalProgress;

// Lives in the file, so that changes show to journal_read_progress at once.
JournalProgress *journal_progress(Journal *journal);
// Launches add up over all processes; the rest is from one that is in a launch.
void journal_read_progress(const char *folder, JournalProgress *progress);

// Records are valid only during the call. Any of the functions may be NULL.
typedef struct {
    void (*on_launch)(void *context, const LaunchRecord *launch, uint64_t count);
    void (*on_host_fault)(void *context, const FaultRecord *fault);
    void (*on_refusal)(void *context, const char *message);
    void *context;
} JournalReader;

// Streams the processes in the order they started, in constant memory. May be called more than once.
bool journal_read(const char *folder, const JournalReader *reader, Error *error);
