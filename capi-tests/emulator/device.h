// Lets a host compiler build the kernels. Each CUDA thread is a fiber: see threads.cpp.
#pragma once

#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
// One block runs at a time.
#define __shared__ static

using std::exp, std::fabs, std::fma, std::fmax, std::log, std::sin, std::sqrt, std::tanh;
using std::expm1, std::fmin, std::log1p, std::pow, std::rint;

struct Extents {
  unsigned x, y, z;
};

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

extern Extents threadIdx, blockIdx, blockDim, gridDim;

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
void __syncthreads();
unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance);
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }
inline void __stwb(uint2 *to, uint2 words) { *to = words; }
inline void __stwb(uint4 *to, uint4 words) { *to = words; }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline void __threadfence() {}
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline int __float2int_rn(float x) {
  return x != x ? 0
                : static_cast<int>(std::fmin(std::fmax(std::rint(double(x)), INT_MIN), INT_MAX));
}
// NOLINTEND(bugprone-reserved-identifier)

inline float atomicAdd(float *cell, float term) { return std::exchange(*cell, *cell + term); }

inline unsigned atomicInc(unsigned *word, unsigned last) {
  return std::exchange(*word, *word >= last ? 0 : *word + 1);
}

inline unsigned long long atomicCAS(unsigned long long *word, unsigned long long expected,
                                    unsigned long long value) {
  return std::exchange(*word, *word == expected ? value : *word);
}

inline unsigned long long atomicExch(unsigned long long *word, unsigned long long value) {
  return std::exchange(*word, value);
}

namespace emulator {

struct Kernel {
  std::string name;
  unsigned max_threads;
  std::vector<size_t> parameter_bytes;
  // Unpacks a launch's arguments, and returns the body of each of its threads.
  std::function<std::function<void()>(const char *)> bind;
};

bool add_kernel(const Kernel &kernel);

template <class... Parameter>
bool add_kernel(const char *name, unsigned max_threads, void (*entry)(Parameter...)) {
  static_assert(((alignof(Parameter) == 8) && ...), "the host packs parameters as 8-byte words");
  const auto bind = [entry](const char *packed) -> std::function<void()> {
    std::tuple<Parameter...> arguments;
    const auto take = [&](auto &argument) {
      memcpy(&argument, packed, sizeof(argument));  // NOLINT(bugprone-sizeof-expression)
      packed += sizeof(argument);                   // NOLINT(bugprone-sizeof-expression)
    };
    std::apply([&](auto &...each) { (take(each), ...); }, arguments);
    return [=] { std::apply(entry, arguments); };
  };
  return add_kernel({name, max_threads, {sizeof(Parameter)...}, bind});
}

// The module's one variable, of which the driver keeps a copy for each context.
std::pair<void *, size_t> module_variable();

// Runs a grid. `turn` chooses among the orders of blocks, warps and lanes.
void run_grid(Extents grid, Extents block, unsigned turn, const std::function<void()> &body);

// Where the host finds the bytes behind a device address. Other values are returned unchanged.
unsigned long long rebased(unsigned long long word);

// Ends the process over something that would be undefined on a GPU.
[[noreturn]] void fault(const std::string &what);

}  // namespace emulator

#define RK_ADDRESS(word) emulator::rebased(word)
#define RK_REGISTER(entry, threads) \
  static const bool entry##_is_known = emulator::add_kernel(#entry, threads, entry);
