// What the output of translate.py is written in: PTX's instructions, as NVIDIA documents them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "device.h"

#define PTX_INLINE __attribute__((always_inline)) inline

// One block runs at a time.
extern unsigned char shared[];

// No fiber pauses between an instruction that sets it and one that reads it.
inline struct {
  uint32_t bit;
  uint32_t set(uint64_t sum) { return bit = sum >> 32 & 1, static_cast<uint32_t>(sum); }
} carry;

template <class To, class From>
PTX_INLINE To pun(From from) {
  return __builtin_bit_cast(To, from);
}

template <class T, int Count>
PTX_INLINE T *aligned(uint64_t address) {
  if (address % (Count * sizeof(T)) != 0) __builtin_trap();
  return reinterpret_cast<T *>(address);  // NOLINT(performance-no-int-to-ptr)
}

// An `.approx` result: anywhere within `ulps` of the exact one, as its own bits decide.
inline float approximate(double exact, double ulps) {
  if (std::fabs(exact) < std::numeric_limits<float>::min()) return std::copysign(0.0F, exact);
  // An exact power of two comes out exact.
  int octave = 0;
  if (!std::isfinite(exact) || std::fabs(std::frexp(exact, &octave)) == 0.5) return float(exact);
  const double share = double(pun<uint64_t>(exact) * 0x9E3779B97F4A7C15 >> 40) / (1 << 23) - 1;
  return float(exact + std::ldexp(share * (ulps - 0.5), octave - 24));
}

inline float approximate_inverse(float x) { return approximate(1.0 / x, 1); }

// It reads and writes only the upper half.
inline double approximate_inverse(double x) {
  const auto upper = [](double value) { return pun<double>(pun<uint64_t>(value) >> 32 << 32); };
  return upper(1 / upper(x));
}

inline float fma_down(float a, float b, float c) {
  const float nearest = std::fma(a, b, c);
  return std::fma(double(a), double(b), double(c) - nearest) < 0
             ? std::nextafter(nearest, -INFINITY)
             : nearest;
}

inline float add_towards_zero(float a, float b) {
  const float nearest = a + b, large = std::fabs(a) > std::fabs(b) ? a : b,
              small = large == a ? b : a;
  return double(small - (nearest - large)) * nearest < 0 ? std::nextafter(nearest, 0.0F) : nearest;
}

// Both skip a NaN, and put -0 below +0.
template <class T>
PTX_INLINE T least(T a, T b) {
  return b < a || a != a || (a == b && std::signbit(b)) ? b : a;
}

template <class T>
PTX_INLINE T greatest(T a, T b) {
  return b > a || a != a || (a == b && std::signbit(a)) ? b : a;
}

inline float saturate(float x) { return least(greatest(x, 0.0F), 1.0F); }

template <class Integer>
Integer clamp_to(double whole) {
  using Limits = std::numeric_limits<Integer>;
  if (whole != whole) return 0;
  return whole >= double(Limits::max()) ? Limits::max()
                                        : Integer(std::max<double>(whole, Limits::min()));
}

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

template <class T>
PTX_INLINE T high(T a, T b) {
  return T(std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>(a) * b >> kBits<T>);
}

template <class T>
PTX_INLINE T invert(T x) {
  return x ^ T(~0ULL);
}

template <class T>
int leading_zeros(T x) {
  return __clzll(static_cast<long long>(x)) - (64 - kBits<T>);
}

template <class T>
PTX_INLINE T shift_left(T x, uint32_t by) {
  return by < kBits<T> ? T(x << by) : 0;
}

template <class T>
PTX_INLINE T shift_right(T x, uint32_t by) {
  return by < kBits<T> ? x >> by : x >> (kBits<T> - 1) >> 1;
}

template <class T>
T extract_bits(T x, uint32_t start, uint32_t len) {
  static_assert(std::is_unsigned_v<T>);
  return shift_right(x, start) & (shift_left(T(1), len) - 1);
}

template <class T>
T insert_bits(T field, T into, uint32_t start, uint32_t len) {
  const T mask = shift_left(T(shift_left(T(1), len) - 1), start);
  return (into & ~mask) | (shift_left(field, start) & mask);
}

inline uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned k = 0; k < 4; ++k) {
    const unsigned selector = selectors >> 4 * k,
                   byte = (uint64_t(high) << 32 | low) >> 8 * (selector & 7) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * k;
  }
  return result;
}

template <class T>
T fetch_add(T &cell, T term) {
  return std::exchange(cell, cell + term);
}

inline uint32_t count_up_to(uint32_t &cell, uint32_t last) { return atomicInc(&cell, last); }

template <class T>
T compare_and_swap(T &cell, T expected, T value) {
  return std::exchange(cell, cell == expected ? value : cell);
}

// Registers a kernel whose parameters have these sizes.
template <size_t... Bytes, class Entry>
bool add_entry(const char *name, unsigned max_threads, Entry entry) {
  const auto bind = [entry](const char *packed) -> std::function<void()> {
    // The launch keeps its arguments until every thread has ended.
    auto *next = reinterpret_cast<unsigned char *>(const_cast<char *>(packed));
    const std::array<unsigned char *, sizeof...(Bytes)> arguments{
        std::exchange(next, next + Bytes)...};
    return [=] { std::apply(entry, arguments); };
  };
  return emulator::add_kernel({name, max_threads, {Bytes...}, bind});
}
