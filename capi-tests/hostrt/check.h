// What the test programs share.
#ifndef REKERN_HOSTRT_CHECK_H
#define REKERN_HOSTRT_CHECK_H

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(condition) Check(condition, #condition, __FILE__, __LINE__)

inline void Check(bool holds, const char *condition, const char *file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
  std::abort();
}

inline bool Mentions(int code, const char *words) {
  const char *text = cudaGetErrorString(static_cast<cudaError_t>(code));
  std::fprintf(stderr, "code %d: %s\n", code, text);
  return std::strstr(text, words) != NULL;
}

// Whether a call returned `code` and left it as the last error, which reading it clears.
inline bool Failed(cudaError_t returned, cudaError_t code, const char *words) {
  return returned == code && cudaPeekAtLastError() == code && cudaGetLastError() == code &&
         cudaGetLastError() == cudaSuccess && Mentions(code, words);
}

#endif
