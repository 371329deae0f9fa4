/* With no argument, checks a sound kernel. With "race" or "stray", plants that fault in it, so
 * that a test of Oclgrind or compute-sanitizer can see them being caught. */
#include <string.h>

#include "support/devices.h"

static const char source[] = "#include \"kernels/gpu/dialect.h\"\n"
                             "KERNEL mirror(GLOBAL int *x, int race, int stray) {\n"
                             "    SHARED_ARRAY int held[64];\n"
                             "    held[ITEM_ID] = ITEM_ID;\n"
                             "    if (!race) BARRIER();\n"
                             "    x[ITEM_ID + stray] = held[63 - ITEM_ID];\n"
                             "}\n";

static int race, stray;

static void test_threads_meet_at_a_barrier(void) {
    axn_error err;
    g_autoptr(axn_program) program = NULL;
    g_autoptr(axn_buffer) buffer = NULL;
    axn_kernel *kernel;
    int x[64];
    ASSERT_OK(axn_program_build(test_device, source, AXN_KEEP_DENORMALS, &program, &err), &err);
    ASSERT_OK(axn_program_kernel(program, "mirror", &kernel, &err), &err);
    ASSERT_OK(axn_buffer_create(test_device, sizeof x, &buffer, &err), &err);
    axn_argument arguments[] = {{.buffer = buffer},
                                {.value = &race, .size = sizeof race},
                                {.value = &stray, .size = sizeof stray}};
    ASSERT_OK(axn_launch(kernel, (axn_grid){.groups = 1, .group_size = 64}, arguments, 3, &err),
              &err);
    ASSERT_OK(axn_buffer_read(buffer, 0, x, sizeof x, &err), &err);
    if (race || stray) return; /* judging those is the tool's job */
    for (int i = 0; i < 64; i++) CU_ASSERT_EQUAL(x[i], 63 - i);
}

int main(int argc, char **argv) {
    race = argc > 1 && strcmp(argv[1], "race") == 0;
    stray = argc > 1 && strcmp(argv[1], "stray") == 0;
    CU_TestInfo tests[] = {TEST(test_threads_meet_at_a_barrier), CU_TEST_INFO_NULL};
    return run_suite_on_gpus("barriers", tests);
}
