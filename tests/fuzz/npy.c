#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    check_reader(axn_read_npy, bytes, size);
    return 0;
}
