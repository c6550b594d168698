// Loops that reach the machine's bandwidth and its peaks of multiply-adds.

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#ifdef __AVX__
#include <immintrin.h>
#endif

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

constexpr size_t kLineBytes = 64, kLeadBytes = 1024;

// `memcpy` bypasses the cache only above a size of its own choosing.
void copy_line(char *to, const char *from) {
#ifdef __AVX__
  __builtin_prefetch(from + kLeadBytes);
  for (size_t half = 0; half < kLineBytes; half += 32) {
    _mm256_stream_ps(reinterpret_cast<float *>(to + half),
                     _mm256_load_ps(reinterpret_cast<const float *>(from + half)));
  }
#else
  std::memcpy(to, from, kLineBytes);
#endif
}

// In assembly, as a compiler would spill or reorder these.
void add_pair_dots(Vector &sum, const Vector &pairs) {
#if defined(__AVX512VNNI__)
  asm("vpdpwssd %1, %1, %0" : "+v"(sum) : "v"(pairs));
#elif defined(__AVX2__)
  Vector dots;
  asm("vpmaddwd %2, %2, %1; vpaddd %1, %0, %0" : "+x"(sum), "=&x"(dots) : "x"(pairs));
#else
  sum += pairs * pairs;
#endif
}

template <typename Step>
void repeat(size_t steps, Step step) {
#pragma omp parallel
  {
    const Vector half = Vector{} + opaque;
    Vector chains[kChains];
#pragma GCC unroll 12
    for (Vector &chain : chains) chain = Vector{} + opaque;
    for (size_t done = 0; done < steps; done++) {
#pragma GCC unroll 12
      for (Vector &chain : chains) step(chain, half);
    }
    Vector total{};
#pragma GCC unroll 12
    for (const Vector &chain : chains) total += chain;
    asm volatile("" : : "m"(total));
  }
}

}  // namespace

extern "C" {

void copy_bytes(char *to, const char *from, size_t size) {
#pragma omp parallel for
  for (size_t at = 0; at < size; at += kLineBytes) copy_line(to + at, from + at);
}

// Four runs at once keep as many lines under way as a core can.
void read_bytes(const char *from, size_t size) {
  constexpr size_t kRuns = 4;
  const size_t run = size / kRuns;
#pragma omp parallel for
  for (size_t at = 0; at < run; at += kLineBytes) {
    for (size_t k = 0; k < kRuns; k++) asm volatile("" : : "r"(from[k * run + at]));
  }
}

// Reads, or also writes, one byte in each line of some scattered rows, and does nothing else.
void touch_rows(char *matrix, size_t row_bytes, const int *rows, size_t count, bool writes) {
  constexpr size_t kLeadRows = 6;
#pragma omp parallel for
  for (size_t k = 0; k < count; k++) {
    volatile char *row = matrix + rows[k] * row_bytes;
    const char *ahead = matrix + rows[std::min(k + kLeadRows, count - 1)] * row_bytes;
    for (size_t at = 0; at < row_bytes; at += kLineBytes) {
      __builtin_prefetch(ahead + at);
      const char byte = row[at];
      if (writes) row[at] = byte;
    }
  }
}

int flops_per_step() { return 2 * kChains * kVectorBytes / static_cast<int>(sizeof(float)); }

void multiply_add(size_t steps) {
  repeat(steps, [](Vector &chain, const Vector &half) { chain = chain * half + half; });
}

// A step has twice as many operations.
void multiply_add_pairs(size_t steps) {
  repeat(steps, [](Vector &chain, const Vector &pairs) { add_pair_dots(chain, pairs); });
}
}
