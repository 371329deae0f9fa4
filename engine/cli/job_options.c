#include "cli/job_options.h"

#include <stdio.h>

typedef struct option {
    const char *name, *argument, *help;
} option;

static const option options[] = {
    {"backend", "NAME", "auto (the default), cpu, cuda or opencl"},
    {"precision", "NAME", "single (the default) or double"},
    {"threads", "N", "CPU threads; by default, all that this process may use"},
    {"device", "INDEX", "Which GPU, as `axonal devices` counts them"},
    {"shard", "I/N", "Do only part I of N of the runs, counting from 0"},
    {"runs", "LIST", "Do only these runs, such as 17,20-23"},
};
enum { N_OPTIONS = G_N_ELEMENTS(options) };

static axn_status apply(axn_job *job, char *const *values, axn_error *err) {
    for (int i = 0; i < N_OPTIONS; i++) {
        axn_error why;
        if (values[i] && axn_job_set_option(job, options[i].name, values[i], &why) != AXN_OK)
            return axn_fail(err, AXN_ERR_INPUT, "--%s", why.message);
    }
    return AXN_OK;
}

axn_status cli_load_job(int argc, char **argv, const GOptionEntry *own, axn_job **out,
                        axn_error *err) {
    g_auto(GStrv) overrides = NULL;
    char *values[N_OPTIONS] = {NULL};
    GOptionEntry entries[N_OPTIONS + 2] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&overrides,
         "Override one setting, such as model.a=-0.5; may be repeated", "PATH=VALUE"}};
    for (int i = 0; i < N_OPTIONS; i++)
        entries[i + 1] = (GOptionEntry){
            options[i].name,    0, 0, G_OPTION_ARG_FILENAME, (void *)&values[i], options[i].help,
            options[i].argument};
    axn_status status = cli_parse((cli_syntax){"CONFIG", 1, 1, own, entries}, argc, argv, err);
    if (status == AXN_OK) status = axn_job_load(argv[1], (const char *const *)overrides, out, err);
    if (status == AXN_OK) status = apply(*out, values, err);
    for (int i = 0; i < N_OPTIONS; i++) g_free(values[i]);
    return status;
}

void cli_print_warnings(const axn_job *job, int *n_printed) {
    for (const char *text; (text = axn_job_warning(job, *n_printed)); ++*n_printed)
        fprintf(stderr, "axonal: warning: %s\n", text);
}
