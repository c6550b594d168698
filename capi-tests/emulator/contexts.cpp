// Initialisation, devices, contexts, streams, and the faults that tests inject.

#include <chrono>
#include <map>
#include <vector>

#include "controls.h"
#include "device.h"
#include "state.h"

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

namespace {

// Never destroyed, as programs call the driver from their destructors.
struct Machine {
  std::recursive_mutex mutex;
  bool is_initialised = false;
  CUctx_st primaries[emulator::kDevices] = {{0, 0, 0, 0}, {1, 0, 0, 0}};
  unsigned long long last_id = 0;
  std::map<std::string, int> calls;
  std::map<std::string, CUresult> next_faults;
  CUresult lasting_fault = CUDA_SUCCESS;
  CUcontext last_context = nullptr;
  CUstream last_stream = nullptr;
} &machine = *new Machine;

thread_local CUcontext stack[8];
thread_local unsigned top;

bool exists(int device) { return device >= 0 && device < emulator::kDevices; }

}  // namespace

emulator::Call::Call(const char *function, Needs needs) : turn_(machine.mutex) {
  if (!machine.is_initialised && is_unified()) {
    machine.is_initialised = true;
    cuDevicePrimaryCtxRetain(&stack[top], 0);
  }
  ++machine.calls[function];
  const auto injected = machine.next_faults.extract(function);
  status = injected ? injected.mapped() : machine.lasting_fault;
  if (status != CUDA_SUCCESS || needs == kNothing) return;
  if (!machine.is_initialised) {
    status = CUDA_ERROR_NOT_INITIALIZED;
  } else if (needs == kContext && !(current() && current()->id)) {
    status = CUDA_ERROR_INVALID_CONTEXT;
  }
}

CUcontext emulator::current() { return stack[top]; }

CUresult emulator::enqueue(CUstream stream) {
  const bool is_builtin = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  // The driver does not refuse this: a kernel would run in the stream's context.
  if (!is_builtin && stream->context != current())
    fault("work went to a stream of another context");
  machine.last_context = current();
  machine.last_stream = stream;
  return CUDA_SUCCESS;
}

void emulator_fail_next(const char *function, CUresult status) {
  machine.next_faults[function] = status;
}
void emulator_fail_all(CUresult status) { machine.lasting_fault = status; }
int emulator_calls(const char *function) { return machine.calls[function]; }
int emulator_all_calls() {
  int total = 0;
  for (const auto &function : machine.calls) total += function.second;
  return total;
}
CUcontext emulator_last_context() { return machine.last_context; }
CUstream emulator_last_stream() { return machine.last_stream; }

CUresult cuInit(unsigned) {
  ENTER(kNothing);
  machine.is_initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = 13000;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult status, const char **name) {
  switch (status) {
#define NAME(code) \
  case code:       \
    *name = #code; \
    return CUDA_SUCCESS
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_INVALID_CONTEXT);
    NAME(CUDA_ERROR_INVALID_HANDLE);
    NAME(CUDA_ERROR_NO_BINARY_FOR_GPU);
    NAME(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    NAME(CUDA_ERROR_LAUNCH_FAILED);
    NAME(CUDA_ERROR_NOT_SUPPORTED);
    default:
      *name = nullptr;
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(kInit);
  *device = ordinal;
  return exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice) {
  snprintf(name, size, "emulator");
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(kInit);
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  CUctx_st &primary = machine.primaries[device];
  if (primary.id == 0) primary.id = ++machine.last_id;
  ++primary.references;
  *context = &primary;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  ENTER(kInit);
  CUctx_st &primary = machine.primaries[device];
  emulator::free_all_of(&primary);
  primary.id = primary.variable = 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER(kInit);
  if (machine.primaries[device].references == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return --machine.primaries[device].references ? CUDA_SUCCESS : cuDevicePrimaryCtxReset(device);
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  ENTER(kInit);
  *context = stack[top];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER(kInit);
  stack[top] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  ENTER(kInit);
  if (!context || top + 1 == std::size(stack)) return CUDA_ERROR_INVALID_VALUE;
  stack[++top] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  ENTER(kInit);
  if (top == 0) return CUDA_ERROR_INVALID_CONTEXT;
  *context = stack[top--];
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  ENTER(kContext);
  *device = stack[top]->device;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  ENTER(kInit);
  *id = context->id;
  return *id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  ENTER(kContext);
  *stream = new CUstream_st{stack[top]};
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER(kInit);
  *context = stream->context;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(kContext);
  return emulator::enqueue(stream);
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream) {
  event->time = std::chrono::steady_clock::now();
  return CUDA_SUCCESS;
}

// The first version, which every driver has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return CUDA_SUCCESS;
}
