// A string from cudaGetErrorString never changes, and all of them together take bounded memory.

#include <cublas.h>
#include <pthread.h>

#include "check.h"

namespace {

const char *RefuseDevice(int device) { return cudaGetErrorString(cudaSetDevice(device)); }

bool NamesDevice(const char *text, int device) {
  char expected[100];
  std::snprintf(expected, sizeof expected,
                "invalid device ordinal (cudaSetDevice: device is %d; expected 0, the only one)",
                device);
  return std::strcmp(text, expected) == 0;
}

const int kThreads = 4, kTextsEach = 100;

struct Texts {
  int first;
  const char *texts[kTextsEach];
};

void *Collect(void *argument) {
  Texts *mine = static_cast<Texts *>(argument);
  for (int i = 0; i < kTextsEach; ++i) mine->texts[i] = RefuseDevice(mine->first + i);
  return NULL;
}

void TextsOutliveTheirThreads() {
  pthread_t threads[kThreads];
  Texts found[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    found[i].first = 1 + i * kTextsEach / 2;
    CHECK(pthread_create(&threads[i], NULL, Collect, &found[i]) == 0);
  }
  for (int i = 0; i < kThreads; ++i) CHECK(pthread_join(threads[i], NULL) == 0);
  for (int i = 0; i < kThreads; ++i)
    for (int j = 0; j < kTextsEach; ++j) CHECK(NamesDevice(found[i].texts[j], found[i].first + j));
}

void ARepeatedFailureTakesNoRoom() {
  const char *first = RefuseDevice(-1);
  for (int i = 0; i < 5000; ++i) CHECK(RefuseDevice(-1) == first);
  CHECK(NamesDevice(RefuseDevice(-2), -2) && NamesDevice(first, -1));
}

void EndlessFailuresFallBackToTheCodesText() {
  const size_t before = BytesOf(kResident);
  for (int device = 1000; device < 50000; ++device) {
    const char *text = RefuseDevice(device);
    CHECK(NamesDevice(text, device) || std::strcmp(text, "invalid device ordinal") == 0);
  }
  CHECK(BytesOf(kResident) < before + kMiB && NamesDevice(RefuseDevice(-1), -1));
}

}  // namespace

int main() {
  const char *runtime = RefuseDevice(7);
  cublasSger(-1, 1, 1, NULL, 1, NULL, 1, NULL, 1);
  const char *blas = cudaGetErrorString(static_cast<cudaError_t>(cublasGetError()));
  TextsOutliveTheirThreads();
  ARepeatedFailureTakesNoRoom();
  EndlessFailuresFallBackToTheCodesText();
  CHECK(NamesDevice(runtime, 7));
  CHECK(std::strcmp(blas, "cublasSger: m is -1; expected at least 0") == 0);
}
