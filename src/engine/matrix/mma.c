// Lowers mma and wmma.mma.
#include "base/containers.h"
#include "engine/arithmetic/float_formats.h"
#include "engine/matrix/product.h"

typedef struct {
    Shape shape;
    Element d, a, b, c;
    bool is_wmma;
} ProductForm;

// NULL if the types do not go together.
static Handler *handler_of(const ProductForm *form, const Product *product) {
    bool is_float = form->a <= ELEMENT_E5M2, is_small = product->a.bits <= 8;
    if (product->a.bits != product->b.bits || (form->b <= ELEMENT_E5M2) != is_float) return NULL;
    if (!is_small && form->a != form->b) return NULL;
    if (form->a == ELEMENT_F64)
        return form->c == ELEMENT_F64 && form->d == ELEMENT_F64 && form->shape.m <= 16 && form->shape.n == 8
                   ? multiply_doubles
                   : NULL;
    if (!is_float) return form->c == ELEMENT_S32 && form->d == ELEMENT_S32 ? multiply_integers : NULL;
    bool accumulates_floats = form->c <= ELEMENT_F32 && form->d <= ELEMENT_F32;
    uint32_t depth = form->shape.k / product->steps;
    return accumulates_floats && depth <= 16 ? multiply_floats : NULL;
}

static void add_sources(Lowering *lowering, Value **next, uint32_t position, const Fragment *fragment, uint32_t count) {
    const PtxOperand *vector = fragment_operand(lowering, position, count);
    for (uint32_t at = 0; at < fragment->registers; at++)
        *(*next)++ = source(lowering, item(lowering, vector, at), register_type(fragment));
}

static void emit_product(Lowering *lowering, const ProductForm *form, const Product *product, Handler *run) {
    Value values[4 * MAX_FRAGMENT_REGISTERS], *next = values + product->d.registers;
    bool swapped = form->shape.n == 32;
    const Fragment *factors[] = {&product->a, &product->b};
    for (int at = 0; at < 2; at++)
        add_sources(lowering, &next, 1 + (at ^ swapped), factors[at],
                    form->is_wmma ? wmma_register_count(factors[at], MATRIX_A) : factors[at]->registers);
    add_sources(lowering, &next, 3, &product->c, product->c.registers);
    const PtxOperand *vector = fragment_operand(lowering, 0, product->d.registers);
    for (uint32_t at = 0; at < product->d.registers; at++)
        values[at] = result(lowering, item(lowering, vector, at), register_type(&product->d));
    int rounding = run == multiply_doubles ? take_one_of(lowering, "rn rz rm rp") : -1;
    emit(lowering, (OpSpec){.run = run,
                            .values = values,
                            .result_count = product->d.registers,
                            .source_count = (uint32_t)(next - values) - product->d.registers,
                            .mode = MAX(rounding, ROUND_NEAREST),
                            .data = arena_copy(kernel_arena(lowering), product, sizeof *product),
                            .flow = FLOW_OWN});
}

static void lower_product(Lowering *lowering, const ProductForm *form) {
    Fragment a = describe_fragment(lowering, MATRIX_A, form->shape, form->a);
    Fragment b = describe_fragment(lowering, MATRIX_B, form->shape, form->b);
    bool swapped = form->shape.n == 32;
    Product product = {.a = swapped ? b : a,
                       .b = swapped ? a : b,
                       .c = describe_fragment(lowering, MATRIX_C, form->shape, form->c),
                       .d = describe_fragment(lowering, MATRIX_C, form->shape, form->d)};
    bool is_float8 = form->a == ELEMENT_E4M3 || form->a == ELEMENT_E5M2;
    product.steps = is_float8 || (form->is_wmma && form->a == ELEMENT_TF32) ? 2 : 1;
    Handler *run = handler_of(form, &product);
    if (run == multiply_integers) product.saturates = take(lowering, "satfinite");
    if (form->a == ELEMENT_B1) {
        int logic = take_one_of(lowering, "xor and");
        if (logic < 0 || !take(lowering, "popc")) run = NULL;
        product.uses_and = logic == 1;
    }
    if (run && a.registers && b.registers && product.c.registers && product.d.registers)
        emit_product(lowering, form, &product, run);
    else
        refuse(lowering, "its types do not go together");
}

static Fragment quad_pair_fragment(Lowering *lowering, Element element, uint32_t elements) {
    if (element != ELEMENT_F16 && (element != ELEMENT_F32 || elements < 8)) refuse(lowering, NULL);
    uint32_t bits = element == ELEMENT_F32 ? 32 : 16;
    return (Fragment){.element = element, .bits = bits, .registers = elements * bits / 32};
}

void lower_mma(Lowering *lowering) {
    if (take(lowering, "sp") || take(lowering, "sp::ordered_metadata")) {
        refuse(lowering, "sparse products (mma.sp) are not supported");
        return;
    }
    take_sync_aligned(lowering);
    ProductForm form = {.shape = take_shape(lowering)};
    Element *const elements[] = {&form.d, &form.a, &form.b, &form.c};
    for (size_t at = 0; at < COUNT_OF(elements); at++) *elements[at] = take_element(lowering);
    bool a_by_columns = take_one_of(lowering, "row col") == 1, b_by_columns = take_one_of(lowering, "row col") == 1;
    if (form.a == ELEMENT_F16 && form.shape.m == 8 && form.shape.k == 4) {
        Product product = {quad_pair_fragment(lowering, form.a, 4),
                           quad_pair_fragment(lowering, form.b, 4),
                           quad_pair_fragment(lowering, form.c, 8),
                           quad_pair_fragment(lowering, form.d, 8),
                           .a_by_columns = a_by_columns,
                           .b_by_columns = b_by_columns};
        emit_product(lowering, &form, &product, multiply_in_quad_pairs);
    } else if (a_by_columns || !b_by_columns) {
        refuse(lowering, "this shape needs .row.col");
    } else {
        lower_product(lowering, &form);
    }
}

void lower_wmma_mma(Lowering *lowering) {
    take_sync_aligned(lowering);
    // A fragment's registers are the same whichever layout it was loaded from.
    for (int factor = 0; factor < 2; factor++) take_one_of(lowering, "row col");
    ProductForm form = {.shape = take_shape(lowering), .is_wmma = true};
    form.d = take_element(lowering);
    form.a = take_element(lowering);
    if (form.a == ELEMENT_F16 || form.a == ELEMENT_F32) { // with halves, only the types of D and C are spelled
        form.c = form.a;
        form.a = form.b = ELEMENT_F16;
    } else {
        form.b = take_element(lowering);
        form.c = take_element(lowering);
    }
    lower_product(lowering, &form);
}
