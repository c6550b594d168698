// What the test programs share.
#ifndef REKERN_HOSTRT_CHECK_H
#define REKERN_HOSTRT_CHECK_H

#include <cuda.h>
#include <cuda_runtime.h>
#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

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
  if (std::strstr(text, words)) return true;
  std::fprintf(stderr, "code %d: %s\n", code, text);
  return false;
}

// Whether a call returned `code` and left it as the last error, which reading it clears.
inline bool Failed(cudaError_t returned, cudaError_t code, const char *words) {
  return returned == code && cudaPeekAtLastError() == code && cudaGetLastError() == code &&
         cudaGetLastError() == cudaSuccess && Mentions(code, words);
}

const size_t kMiB = size_t(1) << 20;

inline unsigned char *Allocate(size_t size) {
  unsigned char *block = NULL;
  CHECK(cudaMalloc(&block, size) == cudaSuccess);
  return block;
}

inline size_t BytesInUse() {
  size_t free = 0, total = 0;
  CHECK(cuMemGetInfo(&free, &total) == CUDA_SUCCESS && free > 0);
  return total - free;
}

// From /proc/self/statm. Resident pages of files, such as code, are left out.
enum Footprint { kMapped, kResident };

inline size_t BytesOf(Footprint footprint) {
  char line[200], *rest = NULL;
  std::FILE *file = std::fopen("/proc/self/statm", "r");
  CHECK(file && std::fgets(line, sizeof line, file) && std::fclose(file) == 0);
  const size_t mapped = std::strtoul(line, &rest, 10);
  const size_t resident = std::strtoul(rest, &rest, 10), of_files = std::strtoul(rest, NULL, 10);
  return (footprint == kMapped ? mapped : resident - of_files) * sysconf(_SC_PAGESIZE);
}

// Runs a test on a stack of 32 KiB, with floating-point traps on.
inline void Harshly(void (*test)()) {
  struct Thread {
    static void *Run(void *test) {
      feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
      (*static_cast<void (**)()>(test))();
      return NULL;
    }
  };
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 32 << 10);
  CHECK(pthread_create(&thread, &small, Thread::Run, static_cast<void *>(&test)) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

inline void InChild(void (*test)()) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    test();
    _exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

#endif
