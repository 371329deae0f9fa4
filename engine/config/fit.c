/* The `inhibition_control` and `fit` groups. */
#include "config/analysis.h"
#include "features/feature.h"
#include "sim/inhibition.h"

#define MAX_POPULATION 100000
#define MAX_GENERATIONS 100000

static axn_status check_controllable(const axn_description *d, const axn_setting *group,
                                     axn_error *err) {
    if (d->controlled < 0)
        return axn_refuse(group, err,
                          "applies to reduced_wong_wang_exc_inh, deco_balanced_exc_inh and models "
                          "with their variables and parameters, not to %s",
                          d->model_name);
    if (d->surface) return axn_refuse(group, err, "applies to regions, not to a surface");
    if (d->integrator == AXN_IDENTITY)
        return axn_refuse(group, err, "needs differential equations, not the identity integrator");
    if (d->n_regions > AXN_MAX_CONTROLLED_REGIONS)
        return axn_refuse(group, err, "the limit is %d regions, and the connectome has %d",
                          AXN_MAX_CONTROLLED_REGIONS, d->n_regions);
    return AXN_OK;
}

axn_status axn_load_inhibition_control(axn_loader *loader, axn_error *err) {
    axn_description *d = loader->description;
    axn_setting *group = axn_setting_find(loader->root, "inhibition_control");
    d->controlled = -1;
    if (!group) return AXN_OK;
    AXN_TRY(axn_check_keys(group, AXN_NAMES("rate"), err));
    AXN_TRY(axn_get_real(group, "rate", AXN_ISOLATED_RATE, AXN_POSITIVE, &d->target_rate, err));
    d->controlled = axn_inhibition_parameter(d);
    AXN_TRY(check_controllable(d, group, err));
    const axn_setting *given = g_ptr_array_index(loader->given, d->controlled);
    int knob = d->parameters[d->controlled].knob;
    if (!given && knob >= 0) given = g_array_index(loader->knob_rules, axn_knob_rule, knob).swept;
    if (given) return axn_refuse(given, err, "inhibition_control sets J_i; remove one of the two");
    /* The resolved config must load again, so it does not list the default. */
    axn_setting *listed = axn_setting_find(axn_setting_find(loader->root, "model"), "J_i");
    if (listed) axn_setting_remove(listed);
    return AXN_OK;
}

static axn_status check_bounds(axn_setting *range, axn_range allowed, axn_error *err) {
    int is_log;
    AXN_TRY(axn_get_choice(range, "scale", "linear", AXN_NAMES("linear", "log"), &is_log, err));
    double from, to, start;
    AXN_TRY(axn_get_real(range, "from", AXN_NO_REAL, is_log ? AXN_POSITIVE : allowed, &from, err));
    AXN_TRY(axn_get_real(range, "to", AXN_NO_REAL, is_log ? AXN_POSITIVE : allowed, &to, err));
    if (from >= to) return axn_refuse(range, err, "`from` must be below `to`");
    double middle = is_log ? sqrt(from) * sqrt(to) : from / 2 + to / 2;
    AXN_TRY(axn_get_real(range, "start", middle, AXN_ANY, &start, err));
    if (start >= from && start <= to) return AXN_OK;
    return axn_refuse(axn_setting_find(range, "start"), err, "must be between %g and %g", from, to);
}

static axn_status read_range(axn_loader *loader, axn_setting *range, bool *taken, axn_error *err) {
    const axn_description *d = loader->description;
    AXN_TRY(axn_check_keys(range, AXN_NAMES("parameter", "from", "to", "start", "scale"), err));
    const char *path;
    AXN_TRY(axn_get_text(range, "parameter", NULL, &path, err));
    axn_setting *named = axn_setting_find(range, "parameter");
    int knob;
    AXN_TRY(axn_find_knob(loader, named, path, &knob, err));
    if (taken[knob]) return axn_refuse(named, err, "%s has a range already", path);
    taken[knob] = true;
    if (d->controlled >= 0 && d->parameters[d->controlled].knob == knob)
        return axn_refuse(named, err, "inhibition_control sets J_i; remove one of the two");
    axn_range allowed = g_array_index(loader->knob_rules, axn_knob_rule, knob).range;
    if (allowed == AXN_ZERO_OR_ONE)
        return axn_refuse(named, err, "%s is either 0 or 1, so sweep it instead", path);
    g_free(named->text);
    named->text = g_strdup(d->knobs[knob].path);
    return check_bounds(range, allowed, err);
}

static axn_status read_search(axn_setting *group, axn_error *err) {
    int64_t whole;
    double spread;
    bool allow_unstable;
    AXN_TRY(axn_get_whole(group, "population", 16, 4, MAX_POPULATION, &whole, err));
    AXN_TRY(axn_get_whole(group, "generations", 30, 1, MAX_GENERATIONS, &whole, err));
    AXN_TRY(axn_get_whole(group, "validation_repeats", 16, 1, AXN_MAX_RUNS, &whole, err));
    AXN_TRY(axn_get_boolean(group, "allow_unstable", false, &allow_unstable, err));
    AXN_TRY(axn_get_real(group, "spread", 0.25, AXN_POSITIVE, &spread, err));
    if (spread <= 1) return AXN_OK;
    return axn_refuse(axn_setting_find(group, "spread"), err,
                      "is a share of each range, so it must be 1 or less");
}

axn_status axn_load_fit(axn_loader *loader, axn_error *err) {
    const axn_description *d = loader->description;
    axn_setting *group = axn_setting_find(loader->root, "fit");
    if (!group) return AXN_OK;
    AXN_TRY(axn_check_keys(group,
                           AXN_NAMES("ranges", "population", "generations", "spread",
                                     "allow_unstable", "validation_repeats"),
                           err));
    if (!d->features || d->features->goodness < 0)
        return axn_refuse(group, err, "needs an fc or fcd feature with a `target`");
    axn_setting *ranges = axn_get_list(group, "ranges");
    if (!axn_setting_count(ranges))
        return axn_refuse(group, err,
                          "needs ranges, such as "
                          "ranges = ( { parameter = \"coupling.a\"; from = 0.0; to = 1.0; } );");
    g_autofree bool *taken = g_new0(bool, d->n_knobs);
    for (int i = 0; i < axn_setting_count(ranges); i++)
        AXN_TRY(read_range(loader, axn_setting_at(ranges, i), taken, err));
    if (!d->n_axes)
        axn_warn(loader, group,
                 "only 'axonal-py fit' searches; this job has the config's own values");
    return read_search(group, err);
}
