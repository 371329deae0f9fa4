/* Learns weights W by a leaky Hebbian rule that keeps them positive, and prints W times its
 * transpose.
 *
 *     cc operators.c -o operators $(pkg-config --cflags --libs axonal)
 *     ./operators [cpu|cuda|opencl]
 */
#include <axonal_operators.h>
#include <stdlib.h>

static axn_error err;

static void check(axn_status status) {
    if (status == AXN_OK) return;
    fprintf(stderr, "%s\n", err.message);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    axn_context *context;
    check(axn_context_open(argc > 1 ? argv[1] : "cpu", 0, &context, &err));

    enum { POST, PRE, WEIGHTS };
    const float post[] = {1, 2}, pre[] = {1, -1, 2};
    const int64_t rows[] = {2, 3, 2}, columns[] = {1, 1, 3};
    const void *data[] = {post, pre, NULL};
    axn_ragged *signals;
    check(axn_ragged_create(context, AXN_ELEMENT_FLOAT32, 3, rows, columns, data, &signals, &err));

    const float rate = 0.25f, decay = 0.5f;
    axn_signal_plan *plan;
    check(axn_signal_plan_create(signals, &plan, &err));
    check(axn_signal_plan_add(plan, AXN_ROLE_UPDATE, POST, PRE, WEIGHTS, rate, decay,
                              AXN_CLIP_NEGATIVES, AXN_INC_OUTER, &err));
    check(axn_signal_plan_run(plan, 3, &err));

    float learnt[6];
    axn_matrix *weights, *transposed = NULL, *product = NULL;
    check(axn_ragged_read(signals, WEIGHTS, learnt, 6, &err));
    check(axn_matrix_upload(context, learnt, 2, 3, 3, 1, &weights, &err));
    check(axn_matrix_transpose(weights, &transposed, &err));
    check(axn_matrix_dot(weights, transposed, &product, &err));
    check(axn_matrix_print(product, stdout, &err));

    axn_matrix_free(product);
    axn_matrix_free(transposed);
    axn_matrix_free(weights);
    axn_signal_plan_free(plan);
    axn_ragged_free(signals);
    axn_context_close(context);
    return 0;
}
