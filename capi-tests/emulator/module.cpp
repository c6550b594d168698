// The real kernel source, built for the host.

#include "device.h"

#include "all.cu"  // NOLINT(bugprone-suspicious-include)

std::pair<void *, size_t> emulator::module_variable() { return {&rk_bad_index, sizeof(BadIndex)}; }
