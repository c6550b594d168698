// What a test can ask of the emulated driver beyond CUDA's own functions.
#pragma once

#include <cuda.h>

extern "C" {

// Makes the next call of the named function fail with `status`.
void emulator_fail_next(const char *function, CUresult status);
// Makes every later call fail with `status`, as after exit or in the toolkit's stub.
void emulator_fail_all(CUresult status);
// How often the named function has been called.
int emulator_calls(const char *function);
int emulator_all_calls();
// The allocations that are live, and the context and stream of the last kernel or product.
int emulator_allocations();
CUcontext emulator_last_context();
CUstream emulator_last_stream();
}
