/* Runs one suite on every back end. Two comma-separated lists of cpu, cuda and opencl steer it:
 * AXONAL_TEST_BACKENDS tries only those named, and AXONAL_TEST_REQUIRE turns the skip of a named
 * one into a failure. */
#pragma once

#include "device/device.h"
#include "support/suite.h"

enum { TEST_SKIPPED = 77 };

/* The device that the running suite is to use. */
extern axn_device *test_device;

/* Whether AXONAL_TEST_BACKENDS leaves this back end in. */
bool is_wanted(axn_device_kind kind);

/* Each returns the program's exit status, which is TEST_SKIPPED if no back end ran. */
int run_suite_on_devices(const char *name, CU_TestInfo *tests);
int run_suite_on_gpus(const char *name, CU_TestInfo *tests); /* on cuda and opencl only */
