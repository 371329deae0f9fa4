/* How fast a GPU copies within its own memory. */
#pragma once

#include "device/device.h"

/* Counts bytes read and bytes written. Takes about a second. */
axn_status axn_device_bandwidth(axn_device *device, double *bytes_per_second, axn_error *err);
