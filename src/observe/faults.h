// One worker's faults and uses of made-up data in a launch, kept once for each op.
#pragma once
#include "engine/op.h"

typedef struct {
    FaultRecord record;
    uint64_t block; // of the example
    uint32_t op_index;
    uint32_t next; // the position, plus one, of another fault of the same op
} Fault;

typedef struct {
    uint32_t first_fault; // a position plus one
    bool made_up;
} OpFaults;

typedef struct {
    Fault *faults;
    MadeUpUse *made_up;
    OpFaults *by_op;
} FaultLog;

void fault_log_prepare(FaultLog *log, uint32_t op_count);
void fault_log_destroy(FaultLog *log);
// The fault's place is the op's.
void fault_log_add(FaultLog *log, const Op *op, uint64_t block, const FaultRecord *fault);
void fault_log_made_up(FaultLog *log, const Op *op, bool is_branch);

// Moves all of `from` into `into`, which is then good only for fault_log_merge.
void fault_log_take(FaultLog *into, FaultLog *from);
// Appends one record for each kind, place, operation and array to a growable array; leaves made_up sorted and unique.
void fault_log_merge(FaultLog *log, FaultRecord **records);
