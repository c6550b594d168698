// Loops that reach the machine's copy bandwidth and its peak of multiply-adds.

#include <omp.h>

#include <cstddef>
#include <cstring>

namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using Vector = float __attribute__((vector_size(kVectorBytes)));

// Enough independent chains to fill every unit.
constexpr int kChains = 12;

volatile float opaque = 0.5F;

}  // namespace

extern "C" {

void copy_bytes(char *to, const char *from, size_t size) {
#pragma omp parallel
  {
    const size_t share = size / omp_get_num_threads(), start = share * omp_get_thread_num();
    std::memcpy(to + start, from + start, share);
  }
}

int flops_per_step() { return 2 * kChains * kVectorBytes / static_cast<int>(sizeof(float)); }

void multiply_add(size_t steps) {
#pragma omp parallel
  {
    const Vector half = Vector{} + opaque;
    Vector chains[kChains];
    for (Vector &chain : chains) chain = Vector{} + opaque;
    for (size_t step = 0; step < steps; step++) {
#pragma GCC unroll 12
      for (Vector &chain : chains) chain = chain * half + half;
    }
    Vector total{};
    for (const Vector &chain : chains) total += chain;
    asm volatile("" : : "m"(total));
  }
}
}
