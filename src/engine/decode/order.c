// Lays out a function so that its earliest waiting lanes are always the right ones to run: each block comes after all
// that lead to it, each loop is in one piece, and a loop's only branch back is its last op.
#include "engine/decode/draft.h"

#include "base/containers.h"

#include <stdlib.h>

enum { MAX_LOOP_DEPTH = 256 };
#define NONE UINT32_MAX

typedef struct {
    uint32_t first, end;                 // its drafts; none for a latch, which only branches back to its loop's head
    uint32_t *successors, *predecessors; // a block that it falls through to is its last successor
    uint32_t rank;                       // in reverse postorder
    uint32_t group;                      // the strongly connected part that it was last found in
    uint32_t latch;                      // of the loop that it heads, or NONE
    uint32_t position;                   // in the layout
    uint32_t new_first;
} BasicBlock;

typedef struct {
    Body *body;
    BasicBlock *blocks;
    uint32_t *layout;
    uint32_t group_count;
} Graph;

static bool ends_block(const Draft *draft) { return draft->control > CONTROL_PAUSE; }

static void find_blocks(Graph *graph, Arena *scratch) {
    Draft *drafts = graph->body->drafts;
    uint32_t count = arrlenu(drafts), *block_at = ARENA_NEW(scratch, uint32_t, count + 1);
    for (uint32_t k = 0; k < count; k++) {
        drafts[k].starts_block |= k == 0 || ends_block(&drafts[k - 1]);
        for (uint32_t t = 0; t < drafts[k].target_count; t++) drafts[drafts[k].targets[t]].starts_block = true;
    }
    for (uint32_t k = 0; k < count; k++) {
        if (drafts[k].starts_block) arrput(graph->blocks, ((BasicBlock){.first = k, .rank = NONE, .latch = NONE}));
        arrlast(graph->blocks).end = k + 1;
        block_at[k] = arrlenu(graph->blocks) - 1;
    }
    for (uint32_t b = 0; b < arrlenu(graph->blocks); b++) {
        BasicBlock *block = &graph->blocks[b];
        const Draft *last = &drafts[block->end - 1];
        for (uint32_t t = 0; t < last->target_count; t++) arrput(block->successors, block_at[last->targets[t]]);
        if (falls_through(graph->body, last)) arrput(block->successors, b + 1);
        for (ptrdiff_t s = 0; s < arrlen(block->successors); s++)
            arrput(graph->blocks[block->successors[s]].predecessors, b);
    }
}

// The blocks that can be reached, in reverse postorder.
static uint32_t *rank_blocks(Graph *graph) {
    struct {
        uint32_t block, next;
    } *stack = NULL, visit = {0};
    uint32_t *order = NULL;
    arrput(stack, visit);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a function ends in a return, so it has a block
    graph->blocks[0].rank = 0;
    while (arrlen(stack)) {
        const BasicBlock *block = &graph->blocks[arrlast(stack).block];
        if (arrlast(stack).next == arrlenu(block->successors)) {
            arrput(order, arrpop(stack).block);
            continue;
        }
        visit.block = block->successors[arrlast(stack).next++];
        if (graph->blocks[visit.block].rank != NONE) continue;
        graph->blocks[visit.block].rank = 0;
        arrput(stack, visit);
    }
    arrfree(stack);
    uint32_t count = arrlenu(order), *reversed = NULL;
    for (uint32_t k = 0; k < count; k++) {
        arrput(reversed, order[count - 1 - k]);
        graph->blocks[reversed[k]].rank = k;
    }
    arrfree(order);
    return reversed;
}

static int compare_ranks(const void *left, const void *right, void *graph) {
    const BasicBlock *blocks = ((const Graph *)graph)->blocks;
    return (int)blocks[*(const uint32_t *)left].rank - (int)blocks[*(const uint32_t *)right].rank;
}

// Moves `head`, and all of its group that can reach it, to a new group. Returns the others, by rank.
static uint32_t *gather_loop(Graph *graph, uint32_t head, uint32_t *branches_back) {
    uint32_t old = graph->blocks[head].group, new = ++graph->group_count, *members = NULL;
    graph->blocks[head].group = new;
    for (ptrdiff_t k = -1; k < arrlen(members); k++) {
        const uint32_t *predecessors = graph->blocks[k < 0 ? head : members[k]].predecessors;
        for (ptrdiff_t p = 0; p < arrlen(predecessors); p++) {
            BasicBlock *from = &graph->blocks[predecessors[p]];
            if (from->rank == NONE || (from->group != old && from->group != new)) continue;
            *branches_back += k < 0;
            if (from->group == old) arrput(members, predecessors[p]);
            from->group = new;
        }
    }
    if (members) qsort_r(members, arrlenu(members), sizeof *members, compare_ranks, graph);
    graph->blocks[head].group = ++graph->group_count; // so that inner loops do not pass through it
    return members;
}

static bool branches_to(const Graph *graph, uint32_t from, uint32_t to) {
    const BasicBlock *block = &graph->blocks[from];
    if (block->first == block->end || graph->body->drafts[block->end - 1].control == CONTROL_SWITCH) return false;
    for (ptrdiff_t s = 0; s < arrlen(block->successors); s++)
        if (block->successors[s] == to) return true;
    return false;
}

static bool lay_out(Graph *graph, const uint32_t *members, uint32_t depth) {
    if (depth > MAX_LOOP_DEPTH) return false;
    uint32_t group = members ? graph->blocks[members[0]].group : 0;
    for (ptrdiff_t k = 0; k < arrlen(members); k++) {
        uint32_t head = members[k], branches_back = 0;
        if (graph->blocks[head].group != group) continue;
        uint32_t *inside = gather_loop(graph, head, &branches_back);
        arrput(graph->layout, head);
        bool fits = lay_out(graph, inside, depth + 1);
        arrfree(inside);
        if (!fits) return false;
        if (!branches_back || (branches_back == 1 && branches_to(graph, arrlast(graph->layout), head))) continue;
        BasicBlock latch = {.latch = NONE};
        arrput(latch.successors, head);
        graph->blocks[head].latch = arrlenu(graph->blocks);
        arrput(graph->layout, arrlenu(graph->blocks));
        arrput(graph->blocks, latch);
    }
    return true;
}

static uint32_t destination_of(const Graph *graph, uint32_t from, uint32_t to) {
    const BasicBlock *target = &graph->blocks[to];
    bool goes_back = target->position <= graph->blocks[from].position;
    return goes_back && target->latch != NONE && target->latch != from ? target->latch : to;
}

static Draft jump(Decoder *decoder, Body *body, const PtxInstruction *instruction, uint32_t to) {
    Value always = constant_in(body, ROW_PREDICATE, ALL_LANES);
    return (Draft){
        .spec = {.values = arena_copy(&decoder->scratch, &always, sizeof always), .source_count = 1, .flow = FLOW_OWN},
        .instruction = instruction,
        .control = CONTROL_BRANCH,
        .targets = arena_copy(&decoder->scratch, &to, sizeof to),
        .target_count = 1};
}

// Appends the block's drafts, whose targets become blocks for now.
static void copy_block(Decoder *decoder, Graph *graph, uint32_t b, Draft **drafts) {
    Body *body = graph->body;
    BasicBlock *block = &graph->blocks[b];
    uint32_t next = block->position + 1 < arrlenu(graph->layout) ? graph->layout[block->position + 1] : NONE;
    block->new_first = arrlenu(*drafts);
    for (uint32_t k = block->first; k < block->end; k++) arrput(*drafts, body->drafts[k]);
    Draft *last = &arrlast(*drafts); // NOLINT(clang-analyzer-core.NullDereference): a latch is never first
    uint32_t target_count = block->first < block->end ? last->target_count : 0;
    for (uint32_t t = 0; t < target_count; t++) last->targets[t] = destination_of(graph, b, block->successors[t]);
    if (target_count == arrlenu(block->successors)) return;

    uint32_t otherwise = destination_of(graph, b, arrlast(block->successors));
    bool goes_back = graph->blocks[otherwise].position <= block->position;
    if (target_count && last->control == CONTROL_BRANCH && (last->targets[0] == next || goes_back)) {
        uint32_t taken = last->targets[0];
        last->targets[0] = otherwise;
        last->spec.mode ^= ALL_LANES;
        otherwise = taken;
    }
    if (otherwise == next) return;
    Draft added = jump(decoder, body, last->instruction, otherwise);
    arrput(*drafts, added);
}

bool order_drafts(Decoder *decoder, Body *body) {
    Graph graph = {.body = body};
    find_blocks(&graph, &decoder->scratch);
    uint32_t *ranked = rank_blocks(&graph);
    bool fits = lay_out(&graph, ranked, 0);
    if (fits) {
        Draft *drafts = NULL;
        for (uint32_t k = 0; k < arrlenu(graph.layout); k++) graph.blocks[graph.layout[k]].position = k;
        for (uint32_t k = 0; k < arrlenu(graph.layout); k++) copy_block(decoder, &graph, graph.layout[k], &drafts);
        for (uint32_t k = 0; k < arrlenu(drafts); k++) {
            drafts[k].starts_block |= k && drafts[k - 1].control != CONTROL_NONE;
            for (uint32_t t = 0; t < drafts[k].target_count; t++) {
                drafts[k].targets[t] = graph.blocks[drafts[k].targets[t]].new_first;
                drafts[drafts[k].targets[t]].starts_block = true;
            }
        }
        arrfree(body->drafts);
        body->drafts = drafts;
    }
    for (ptrdiff_t b = 0; b < arrlen(graph.blocks); b++) {
        arrfree(graph.blocks[b].successors);
        arrfree(graph.blocks[b].predecessors);
    }
    arrfree(graph.blocks);
    arrfree(graph.layout);
    arrfree(ranked);
    return fits ||
           fail(decoder->error, "%s has loops nested more than %d deep", body->function->source->name, MAX_LOOP_DEPTH);
}
