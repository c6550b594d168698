// The emulated machine: two devices, each with its primary context.
#pragma once

#include <cuda.h>

#include <cstdlib>
#include <mutex>
#include <string>

struct CUctx_st {
  int device;
  unsigned long long id;  // 0 while it is not active. A reset changes it, but not the handle.
  int references;
  CUdeviceptr variable;  // Its copy of the module's variable.
};

struct CUstream_st {
  CUcontext context;
};

namespace emulator {

constexpr int kDevices = 2;

// One call of an entry point. Calls take turns, so kernels run before their launch returns.
class Call {
 public:
  enum Needs { kNothing, kInit, kContext };
  Call(const char *function, Needs needs);
  CUresult status;

 private:
  std::lock_guard<std::recursive_mutex> turn_;
};

#define ENTER(needs)                                          \
  const emulator::Call call(__func__, emulator::Call::needs); \
  if (call.status != CUDA_SUCCESS) return call.status

CUcontext current();

// With EMULATOR_UNIFIED set, CUDA starts by itself, and all memory counts as managed. So a program
// whose runtime is hostrt has its kernels run here.
inline bool is_unified() { return getenv("EMULATOR_UNIFIED") != nullptr; }

// Notes work on a stream, which must be the current context's.
CUresult enqueue(CUstream stream);

// Memory of the given context or, if that is null, from a pool of the device.
CUresult allocate(CUdeviceptr *address, size_t bytes, CUcontext context, int device);
void free_all_of(CUcontext context);

// NOLINTNEXTLINE(readability-redundant-declaration): device.h clashes with the runtime's header.
unsigned long long rebased(unsigned long long word);

// Lets the current device reach its own memory only, or else the host reach that of both.
void confine(bool to_current_device);

}  // namespace emulator
