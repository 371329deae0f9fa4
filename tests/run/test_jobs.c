/* Jobs through the public header, as a program that embeds the library would use them. */
#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "run/job.h"
#include "support/suite.h"

enum { N_RUNS = 40, N_NODES = 5, N_SAMPLES = 50, N_VALUES = N_RUNS * N_SAMPLES * N_NODES };

static const char config[] =
    "duration = 100.0; seed = 3;\n"
    "connectome = { synthetic = { regions = 5; density = 0.6; seed = 1; }; };\n"
    "model = { name = \"generic_2d_oscillator\"; }; integrator = { dt = 0.1; };\n"
    "noise = { sigma = 0.01; };\n"
    "monitors = { v = { kind = \"temporal_average\"; period = 2.0; };\n"
    "             hidden = { kind = \"subsample\"; period = 3.0; save = false; }; };\n"
    "features = { fc = { kind = \"fc\"; monitor = \"hidden\"; }; };\n"
    "sweep = ( { parameter = \"coupling.a\"; from = 0.0; to = 0.02; count = 20; },\n"
    "          { parameter = \"connectome.speed\"; values = [2.0, 4.0]; } );\n";

static axn_error err;
static char *whole, *output, *shards[3];

static axn_job *make_job(const char *override, const char *option, const char *value) {
    axn_job *job = NULL;
    ASSERT_OK(axn_job_parse(config, "test", ".", (const char *[]){override, NULL}, &job, &err),
              &err);
    ASSERT_OK(axn_job_set_option(job, "backend", "cpu", &err), &err);
    ASSERT_OK(axn_job_set_option(job, "threads", "2", &err), &err);
    ASSERT_OK(axn_job_set_option(job, option, value, &err), &err);
    return job;
}

static double *read_dataset(const char *path, const char *dataset) {
    g_autoptr(axn_result) result = NULL;
    double *values = g_new0(double, N_VALUES);
    ASSERT_OK(axn_result_open(path, AXN_READ, &result, &err), &err);
    ASSERT_OK(axn_result_read(result, dataset, 0, N_RUNS, values, &err), &err);
    return values;
}

static void assert_equals_the_whole(void) {
    const char *const datasets[] = {"/monitors/v/data", "/features/fc/data", "/run"};
    for (size_t i = 0; i < G_N_ELEMENTS(datasets); i++) {
        g_autofree double *got = read_dataset(output, datasets[i]);
        g_autofree double *expected = read_dataset(whole, datasets[i]);
        int n_different = 0;
        for (int v = 0; v < N_VALUES; v++) n_different += got[v] != expected[v];
        CU_ASSERT_EQUAL(n_different, 0);
        CU_ASSERT(expected[1] != 0);
    }
}

typedef struct watcher {
    GThread *thread;
    double done;
    bool is_orderly;
} watcher;

static int watch(void *context, double done) {
    watcher *w = context;
    w->is_orderly = w->is_orderly && g_thread_self() == w->thread && done >= w->done;
    w->done = done;
    return 0;
}

static void test_progress_rises_to_one_on_the_calling_thread(void) {
    g_autoptr(axn_job) job = make_job(NULL, "force", "false");
    watcher w = {g_thread_self(), 0, true};
    CU_ASSERT(isnan(axn_job_number(job, "memory_bytes")) && !axn_job_text(job, "backend"));
    ASSERT_OK(axn_job_run(job, whole, watch, &w, &err), &err);
    CU_ASSERT(w.is_orderly && w.done == 1);
    CU_ASSERT_EQUAL(axn_job_number(job, "node_steps"), N_RUNS * N_NODES * 1000);
    CU_ASSERT_EQUAL(axn_job_number(job, "failed_runs"), 0);
    CU_ASSERT_STRING_EQUAL(axn_job_text(job, "backend"), "cpu");
    CU_ASSERT_EQUAL(axn_job_run(job, whole, NULL, NULL, NULL), AXN_ERR_INPUT);
}

static int stop(void *context G_GNUC_UNUSED, double done G_GNUC_UNUSED) { return 1; }

static void test_a_stopped_job_runs_again(void) {
    g_autoptr(axn_job) job = make_job(NULL, "resume", "true");
    CU_ASSERT_EQUAL(axn_job_run(job, output, stop, NULL, &err), AXN_INTERRUPTED);
    CU_ASSERT_FALSE(g_file_test(output, G_FILE_TEST_EXISTS));
    ASSERT_OK(axn_job_run(job, output, NULL, NULL, &err), &err);
    assert_equals_the_whole();
}

static void test_an_extension_simulates_only_the_rest(void) {
    g_autoptr(axn_job) shorter = make_job("duration=41.3", "force", "true");
    g_autoptr(axn_job) longer = make_job(NULL, "resume", "true");
    ASSERT_OK(axn_job_run(shorter, output, NULL, NULL, &err), &err);
    CU_ASSERT_EQUAL(axn_job_run(longer, output, stop, NULL, &err), AXN_INTERRUPTED);
    ASSERT_OK(axn_job_run(longer, output, NULL, NULL, &err), &err);
    CU_ASSERT_DOUBLE_EQUAL(axn_job_number(longer, "node_steps") / (N_RUNS * N_NODES), 587, 1);
    assert_equals_the_whole();
}

static void test_checkpoints_change_nothing(void) {
    g_autoptr(axn_job) job = make_job("checkpoint.interval=0.000001", "force", "true");
    ASSERT_OK(axn_job_run(job, output, NULL, NULL, &err), &err);
    assert_equals_the_whole();
}

static void test_shards_merge(void) {
    for (int i = 0; i < 2; i++) {
        g_autoptr(axn_job) job = make_job(NULL, "shard", i ? "1/2" : "0/2");
        ASSERT_OK(axn_job_run(job, shards[i], NULL, NULL, &err), &err);
    }
    CU_ASSERT_EQUAL(axn_merge((const char *const *)shards + 1, output, 1, NULL), AXN_ERR_INPUT);
    ASSERT_OK(axn_merge((const char *const *)shards, output, 1, &err), &err);
    assert_equals_the_whole();
}

static void test_a_changed_job_is_refused(void) {
    g_autoptr(axn_job) job = make_job("model.a=0.25", "resume", "true");
    CU_ASSERT_EQUAL(axn_job_run(job, whole, NULL, NULL, &err), AXN_ERR_INPUT);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "model.a was -2, and is now 0.25"));
    CU_ASSERT_EQUAL(axn_job_set_option(job, "colour", "red", NULL), AXN_ERR_INPUT);
}

static void test_failed_runs_are_counted(void) {
    g_autoptr(axn_job) job = make_job("noise.sigma=1e20", "force", "true");
    CU_ASSERT_EQUAL(axn_job_run(job, output, NULL, NULL, &err), AXN_RUNS_DIVERGED);
    CU_ASSERT_EQUAL(axn_job_number(job, "failed_runs"), N_RUNS);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "and 35 more"));
}

int main(void) {
    g_autofree char *folder = g_dir_make_tmp("axonal-jobs-XXXXXX", NULL);
    char **const paths[] = {&whole, &output, &shards[0], &shards[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        *paths[i] = g_strdup_printf("%s/%zu.h5", folder, i);
    CU_TestInfo tests[] = {TEST(test_progress_rises_to_one_on_the_calling_thread),
                           TEST(test_a_stopped_job_runs_again),
                           TEST(test_an_extension_simulates_only_the_rest),
                           TEST(test_checkpoints_change_nothing),
                           TEST(test_shards_merge),
                           TEST(test_a_changed_job_is_refused),
                           TEST(test_failed_runs_are_counted),
                           CU_TEST_INFO_NULL};
    int status = run_suite("jobs", tests);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_unlink(*paths[i]);
        g_free(*paths[i]);
    }
    g_rmdir(folder);
    return status;
}
