/* The public elementwise_inc and its checks. */
#include "signal/ragged.h"

axn_status axn_increment_check_flags(unsigned flags, axn_error *err) {
    if ((flags & ~(unsigned)(AXN_INC_OVERWRITE | AXN_INC_OUTER)) == 0) return AXN_OK;
    return axn_fail(err, AXN_ERR_INPUT, "the flags %#x are not all known", flags);
}

static bool broadcasts(int64_t extent, int64_t onto) { return extent == 1 || extent == onto; }

static bool shapes_fit(axn_item a, axn_item x, axn_item y, bool outer) {
    if (outer)
        return a.columns == 1 && x.columns == 1 && broadcasts(a.rows, y.rows) &&
               broadcasts(x.rows, y.columns);
    return broadcasts(a.rows, y.rows) && broadcasts(a.columns, y.columns) &&
           broadcasts(x.rows, y.rows) && broadcasts(x.columns, y.columns);
}

axn_status axn_increment_check_item(const axn_increment_item *item, bool outer, axn_error *err) {
    if (!shapes_fit(item->a, item->x, item->y, outer))
        return axn_fail(err, AXN_ERR_INPUT,
                        "a is %" PRId64 " x %" PRId64 " and x is %" PRId64 " x %" PRId64
                        ", which %s y of %" PRId64 " x %" PRId64,
                        item->a.rows, item->a.columns, item->x.rows, item->x.columns,
                        outer ? "are not columns whose outer product fits" : "do not broadcast to",
                        item->y.rows, item->y.columns);
    if (item->clip < AXN_CLIP_NONE || item->clip > AXN_CLIP_POSITIVES)
        return axn_fail(err, AXN_ERR_INPUT, "the clip is %d, not 0, 1 or 2", item->clip);
    if (axn_item_repeats(item->y)) return axn_fail(err, AXN_ERR_INPUT, "y overlaps itself");
    return AXN_OK;
}

bool axn_increment_in_place(axn_item operand, bool across, axn_item y) {
    if (across) y = (axn_item){y.start, y.columns, y.rows, y.column_stride, y.row_stride};
    return operand.start == y.start && operand.rows == y.rows && operand.columns == y.columns &&
           (y.rows == 1 || operand.row_stride == y.row_stride) &&
           (y.columns == 1 || operand.column_stride == y.column_stride);
}

static axn_range written_range(const axn_increment_item *items, int64_t n_items) {
    axn_range all = {INT64_MAX, 0};
    for (int64_t k = 0; k < n_items; k++) {
        axn_range range = axn_item_range(items[k].y);
        if (range.to > 0) all = (axn_range){MIN(all.from, range.from), MAX(all.to, range.to)};
    }
    return (axn_range){MIN(all.from, all.to), all.to};
}

static bool reads_written(const axn_footprint *written, axn_item operand, bool across, axn_item y) {
    return y.rows > 0 && axn_footprint_touches(written, operand) &&
           !axn_increment_in_place(operand, across, y);
}

static axn_status check_overlaps(const axn_increment_item *items, int64_t n_items, bool outer,
                                 bool a_shares, bool x_shares, axn_error *err) {
    g_auto(axn_footprint) written = {0};
    AXN_TRY(axn_footprint_init(&written, written_range(items, n_items), err));
    for (int64_t k = 0; k < n_items; k++) {
        if (axn_footprint_touches(&written, items[k].y))
            return axn_fail(err, AXN_ERR_INPUT, "item %" PRId64 ": y overlaps an earlier y", k);
        axn_footprint_add(&written, items[k].y);
    }
    for (int64_t k = 0; k < n_items; k++) {
        bool bad_a = a_shares && reads_written(&written, items[k].a, false, items[k].y);
        if (bad_a || (x_shares && reads_written(&written, items[k].x, outer, items[k].y)))
            return axn_fail(err, AXN_ERR_INPUT,
                            "item %" PRId64 ": %s overlaps a y of this launch without being its "
                            "own y, element for element",
                            k, bad_a ? "a" : "x");
    }
    return AXN_OK;
}

static axn_status check_operands(const axn_ragged *a, const axn_ragged *x, const axn_ragged *y,
                                 axn_error *err) {
    AXN_REQUIRE(a);
    AXN_REQUIRE(x);
    AXN_REQUIRE(y);
    AXN_TRY(axn_check_same_context(a->storage, y->storage, err));
    AXN_TRY(axn_check_same_context(x->storage, y->storage, err));
    if (a->type != AXN_ELEMENT_FLOAT32 || x->type != a->type || y->type != a->type)
        return axn_fail(err, AXN_ERR_INPUT, "a, x and y must be float32");
    if (a->items->len != y->items->len || x->items->len != y->items->len)
        return axn_fail(err, AXN_ERR_INPUT, "a, x and y have %u, %u and %u items; they must agree",
                        a->items->len, x->items->len, y->items->len);
    return AXN_OK;
}

axn_status axn_elementwise_inc(const axn_ragged *a, const axn_ragged *x, axn_ragged *y,
                               const float *alpha, const float *decay, const int32_t *clip,
                               unsigned flags, axn_error *err) {
    AXN_TRY(check_operands(a, x, y, err));
    AXN_TRY(axn_increment_check_flags(flags, err));
    bool outer = flags & AXN_INC_OUTER;
    int64_t n_items = y->items->len;
    g_autofree axn_increment_item *items = g_try_new(axn_increment_item, n_items + 1);
    if (!items) return axn_fail(err, AXN_ERR_MEMORY, "no memory for %" PRId64 " items", n_items);
    for (int64_t k = 0; k < n_items; k++) {
        items[k] = (axn_increment_item){.a = g_array_index(a->items, axn_item, k),
                                        .x = g_array_index(x->items, axn_item, k),
                                        .y = g_array_index(y->items, axn_item, k),
                                        .alpha = alpha ? alpha[k] : 1,
                                        .decay = decay ? decay[k] : 1,
                                        .clip = clip ? clip[k] : AXN_CLIP_NONE};
        if (axn_increment_check_item(&items[k], outer, err) != AXN_OK) {
            axn_error_prefix(err, "item %" PRId64, k);
            return AXN_ERR_INPUT;
        }
    }
    AXN_TRY(check_overlaps(items, n_items, outer, a->storage == y->storage,
                           x->storage == y->storage, err));
    g_autoptr(axn_increment) launch = NULL;
    AXN_TRY(axn_increment_create(y->storage->context->ops, items, n_items,
                                 !(flags & AXN_INC_OVERWRITE), outer, &launch, err));
    return axn_increment_run(launch, a->storage->buffer, x->storage->buffer, y->storage->buffer,
                             err);
}
