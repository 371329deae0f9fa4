/* coupling = { name or file; parameters }, or { pre; post; parameters }. */
#include <string.h>

#include "config/loader.h"

/* While pre is parsed, ARGUMENT symbols stand for xi and xj (pair 0) and for xi_k and xj_k
 * (pair k + 1). Built-in couplings name input 1, so that pair is always there. */
static int count_pairs(const axn_description *d) { return 1 + MAX(d->n_inputs, 2); }

static axn_status define_pairs(const axn_description *d, axn_scope *scope, axn_error *err) {
    for (int i = 0; i < 2 * count_pairs(d); i++) {
        const char *end = i % 2 ? "xj" : "xi";
        g_autofree char *name = i < 2 ? g_strdup(end) : g_strdup_printf("%s_%d", end, i / 2 - 1);
        AXN_TRY(axn_scope_define(scope, name, axn_expr_symbol(d->pool, AXN_ARGUMENT, i), err));
    }
    return AXN_OK;
}

static int last_pair_used(const axn_description *d, axn_expr pre) {
    for (int i = 2 * count_pairs(d) - 1; i > 0; i--)
        if (axn_expr_uses(d->pool, pre, AXN_ARGUMENT, i)) return i / 2;
    return 0;
}

static axn_expr pre_of_input(const axn_loader *loader, axn_expr pre, int input) {
    const axn_description *d = loader->description;
    axn_expr senders[AXN_MAX_VARIABLES], pairs[AXN_MAX_VARIABLES + 1][2];
    for (int v = 0; v < d->n_variables; v++) senders[v] = axn_expr_symbol(d->pool, AXN_SENDER, v);
    for (int pair = 0; pair <= d->n_inputs; pair++) {
        axn_expr sent = loader->sent[pair ? pair - 1 : input];
        pairs[pair][0] = sent;
        pairs[pair][1] = axn_expr_substitute(d->pool, sent, AXN_VARIABLE, senders);
    }
    return axn_expr_substitute(d->pool, pre, AXN_ARGUMENT, (const axn_expr *)pairs);
}

static axn_status check_pre_is_uniform(const axn_loader *loader, axn_expr pre, axn_error *err) {
    const axn_description *d = loader->description;
    for (int p = 0; p < d->n_parameters; p++) {
        const axn_parameter *parameter = &d->parameters[p];
        if ((parameter->values || parameter->n_maps) &&
            axn_expr_uses(d->pool, pre, AXN_PARAMETER, p))
            return axn_refuse(loader->given->pdata[p], err,
                              "acts on each edge, before the sum, so it takes one number and not "
                              "a value for each node");
    }
    return AXN_OK;
}

/* source holds pre and post; scope, the parameters. */
static axn_status load_functions(axn_loader *loader, axn_setting *source, const axn_scope *scope,
                                 axn_error *err) {
    axn_description *d = loader->description;
    const axn_setting *group = axn_setting_find(loader->root, "coupling");
    if (!axn_setting_find(source, "pre")) axn_setting_add_text(source, "pre", "xj");
    if (!axn_setting_find(source, "post")) axn_setting_add_text(source, "post", "g");
    g_autoptr(axn_scope) before = axn_scope_new(d->pool, scope);
    g_autoptr(axn_scope) after = axn_scope_new(d->pool, scope);
    AXN_TRY(define_pairs(d, before, err));
    AXN_TRY(axn_scope_define(after, "g", axn_expr_symbol(d->pool, AXN_SUM, 0), err));
    axn_expr pre, post, zero = axn_expr_number(d->pool, 0);
    AXN_TRY(axn_load_expression(before, axn_setting_find(source, "pre"), &pre, err));
    AXN_TRY(axn_load_expression(after, axn_setting_find(source, "post"), &post, err));
    AXN_TRY(check_pre_is_uniform(loader, pre, err));
    int named = last_pair_used(d, pre);
    if (named > d->n_inputs)
        return axn_refuse(group, err, "this coupling needs %d coupling variables, but %s has %d",
                          named, d->model_name, d->n_inputs);
    for (int i = 0; i < d->n_inputs; i++) {
        bool silent = named > 0 && i > 0;
        d->inputs[i].pre = silent ? zero : pre_of_input(loader, pre, i);
        d->inputs[i].post = silent ? zero : post;
        if (axn_pool_size(d->pool) > AXN_MAX_EXPRESSION_NODES)
            return axn_refuse(group, err, "written out, it passes the limit of %d operations",
                              AXN_MAX_EXPRESSION_NODES);
    }
    return AXN_OK;
}

static axn_status check_parameter_names(const axn_setting *parameters, axn_error *err) {
    for (int i = 0; i < axn_setting_count(parameters); i++) {
        const axn_setting *parameter = axn_setting_at(parameters, i);
        const char *name = parameter->name;
        if (name && (g_strv_contains(AXN_NAMES("g", "xi", "xj"), name) ||
                     ((g_str_has_prefix(name, "xi_") || g_str_has_prefix(name, "xj_")) &&
                      g_ascii_isdigit(name[3]))))
            return axn_refuse(parameter, err, "pre and post use this name; choose another");
    }
    return AXN_OK;
}

static axn_status load_written_out(axn_loader *loader, axn_setting *group, axn_scope *scope,
                                   axn_error *err) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    AXN_TRY(check_parameter_names(group, err));
    for (int i = 0; i < axn_setting_count(group); i++) {
        axn_setting *setting = axn_setting_at(group, i);
        g_autofree char *key = g_ascii_strdown(setting->name, -1);
        if (g_strv_contains(AXN_NAMES("pre", "post"), key)) continue;
        if (g_strv_contains(AXN_NAMES("name", "file"), key))
            return axn_refuse(setting, err, "give either this, or pre and post");
        int index;
        AXN_TRY(axn_load_parameter(loader, setting, AXN_NO_REAL, AXN_ANY, &index, err));
        axn_expr symbol = axn_expr_symbol(axn_scope_pool(scope), AXN_PARAMETER, index);
        AXN_TRY(axn_blame(setting, axn_scope_define(scope, setting->name, symbol, err), err));
        g_ptr_array_add(names, g_strdup(setting->name));
    }
    g_ptr_array_add(names, NULL);
    AXN_TRY(axn_check_symbols(group, AXN_NAMES("pre", "post"), (const char **)names->pdata, err));
    return load_functions(loader, group, scope, err);
}

axn_status axn_load_coupling(axn_loader *loader, axn_error *err) {
    axn_setting *group = axn_get_group(loader->root, "coupling");
    AXN_TRY(axn_check_group(group, err));
    g_autoptr(axn_scope) scope = axn_scope_new(loader->description->pool, NULL);
    if (axn_setting_find_any_case(group, "pre") || axn_setting_find_any_case(group, "post"))
        return load_written_out(loader, group, scope, err);
    if (!axn_setting_find_any_case(group, "name") && !axn_setting_find_any_case(group, "file"))
        axn_setting_add_text(group, "name", "linear");
    g_autoptr(axn_setting) definition = NULL;
    g_autofree char *text = NULL;
    AXN_TRY(axn_load_definition(loader, group, AXN_COUPLINGS, &definition, &text, err));
    axn_setting *declared = axn_setting_find(definition, "parameters");
    AXN_TRY(check_parameter_names(declared, err));
    AXN_TRY(axn_load_declared(loader, declared, group, AXN_NAMES("name", "file"), scope, err));
    return load_functions(loader, definition, scope, err);
}
