// Modules and launches, with the limits of the real driver.
//
// If EMULATOR_LAUNCHES names a file, each kernel's first launch adds a line to it: the name, then
// the size of each parameter. If EMULATOR_SYMBOLS does, each launch adds the name of the symbol of
// Kaldi that made it.

#include <dlfcn.h>
#include <execinfo.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "device.h"
#include "state.h"

struct CUlib_st {};

struct CUkern_st : emulator::Kernel {
  unsigned launches;
};

namespace {

std::map<std::string, CUkern_st> &kernels() {
  static auto &all = *new std::map<std::string, CUkern_st>;
  return all;
}

CUdeviceptr own_variable() {
  CUcontext context = emulator::current();
  const size_t bytes = emulator::module_variable().second;
  if (!context->variable) {
    emulator::allocate(&context->variable, bytes, context, context->device);
    cuMemsetD8Async(context->variable, 0, bytes, nullptr);
  }
  return context->variable;
}

bool is_within_limits(Extents grid, Extents block, unsigned shared_bytes) {
  const auto within = [](Extents extents, unsigned x, unsigned y, unsigned z) {
    return extents.x - 1 < x && extents.y - 1 < y && extents.z - 1 < z;
  };
  return within(grid, (1U << 31) - 1, 65535, 65535) && within(block, 1024, 1024, 64) &&
         block.x * block.y * block.z <= 1024 && shared_bytes <= 48 << 10;
}

// The arguments of a launch, if they come as one buffer of exactly the kernel's size.
bool unpack(const CUkern_st &kernel, void **extra, std::vector<unsigned long long> &words) {
  if (!extra || extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != CU_LAUNCH_PARAM_END) {
    return false;
  }
  size_t bytes = 0;
  for (const size_t parameter : kernel.parameter_bytes) bytes += parameter;
  if (bytes != *static_cast<size_t *>(extra[3])) return false;
  words.resize(bytes / 8);
  memcpy(words.data(), extra[1], bytes);
  for (auto &word : words) word = emulator::rebased(word);
  return true;
}

void log_first_launch(const CUkern_st &kernel) {
  const char *path = getenv("EMULATOR_LAUNCHES");
  if (!path) return;
  std::ofstream log(path, std::ios::app);
  log << kernel.name;
  for (const size_t bytes : kernel.parameter_bytes) log << ' ' << bytes;
  log << '\n';
}

void log_symbol() {
  const char *path = getenv("EMULATOR_SYMBOLS");
  if (!path) return;
  const std::string prefix = "rekern_private_";
  std::vector<void *> frames(40);
  frames.resize(backtrace(frames.data(), static_cast<int>(frames.size())));
  for (void *frame : frames) {
    Dl_info found;
    if (dladdr(frame, &found) && found.dli_sname &&
        std::string(found.dli_sname).rfind(prefix, 0) == 0) {
      std::ofstream(path, std::ios::app) << found.dli_sname + prefix.size() << '\n';
      return;
    }
  }
  emulator::fault("no symbol of Kaldi made this launch");
}

}  // namespace

bool emulator::add_kernel(const Kernel &kernel) {
  return kernels().emplace(kernel.name, CUkern_st{kernel, 0}).second;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *, void **, unsigned,
                           CUlibraryOption *, void **, unsigned) {
  ENTER(kInit);
  constexpr unsigned long long kFatbinMagic = 0xba55ed50;
  if ((*static_cast<const unsigned long long *>(code) & ~0U) != kFatbinMagic) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
  *library = new CUlib_st;
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary, const char *name) {
  ENTER(kInit);
  const auto found = kernels().find(name);
  if (found == kernels().end()) return CUDA_ERROR_NOT_FOUND;
  *kernel = &found->second;
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary, const char *name) {
  ENTER(kContext);
  if (std::string(name) != "rk_bad_index") return CUDA_ERROR_NOT_FOUND;
  *address = own_variable();
  *bytes = emulator::module_variable().second;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
  ENTER(kContext);
  CUkern_st &kernel = *reinterpret_cast<CUkernel>(function);
  const Extents grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
  std::vector<unsigned long long> words;
  if (!is_within_limits(grid, block, shared_bytes) || parameters || !unpack(kernel, extra, words) ||
      block.x * block.y * block.z > kernel.max_threads) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (const CUresult status = emulator::enqueue(stream)) return status;
  if (kernel.launches == 0) log_first_launch(kernel);
  log_symbol();

  const auto [variable, bytes] = emulator::module_variable();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *own = reinterpret_cast<void *>(emulator::rebased(own_variable()));
  memcpy(variable, own, bytes);
  emulator::confine(true);
  // Stepping by 13 changes the order of blocks, of warps and of lanes at each launch.
  emulator::run_grid(grid, block, 13 * kernel.launches++,
                     kernel.bind(reinterpret_cast<const char *>(words.data())));
  emulator::confine(false);
  memcpy(own, variable, bytes);
  return CUDA_SUCCESS;
}
