// Prints the device's memory in MiB, with /proc and /sys read from the folder given: limit FOLDER

#include <fcntl.h>

#include <string>

#include "check.h"

namespace {
const char *root = "";
}

extern "C" int open64(const char *path, int flags, ...) {
  return openat(AT_FDCWD, (std::string(root) + path).c_str(), flags);
}

int main(int, char **arguments) {
  root = arguments[1];
  size_t free = 0, total = 0;
  void *more = NULL;
  CHECK(cudaMemGetInfo(&free, &total) == cudaSuccess && free == total);
  // As Kaldi does. Pages that are not touched must cost nothing.
  const size_t before = BytesOf(kResident);
  Allocate(free / 2)[0] = 1;
  CHECK(BytesOf(kResident) - before < 3 * kMiB);
  CHECK(Failed(cudaMalloc(&more, free / 2 + 1), cudaErrorMemoryAllocation, "are free"));
  std::printf("%d\n", static_cast<int>(total / kMiB));
}
