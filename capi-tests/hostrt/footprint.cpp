// Resident memory follows what was asked for, and freed pages are reused.

#include <sys/resource.h>

#include <algorithm>

#include "check.h"

namespace {

const size_t kSizes[] = {4096,  4097,   4345,    5000,     8193,         40000,        65535,
                         65537, 131073, 1114112, 2 * kMiB, 2 * kMiB + 1, 3 * kMiB + 1, 9 * kMiB};
const size_t kSizeCount = sizeof kSizes / sizeof *kSizes;
const size_t kBudget = 100 * kMiB;

// Blocks whose every page has been written, and the most that they have held at once.
class Blocks {
 public:
  Blocks() : blocks_(kBudget / 4096), live_(0), peak_(0), before_(BytesOf(kResident)) {}

  void Fill(size_t size) {
    for (size_t i = 0; i < blocks_.size() && live_ + size <= kBudget; ++i) {
      if (blocks_[i].first) continue;
      blocks_[i] = Block(Allocate(size), size);
      CHECK(reinterpret_cast<size_t>(blocks_[i].first) % 256 == 0);
      std::memset(blocks_[i].first, Mark(i), size);
      peak_ = std::max(peak_, live_ += size);
    }
    const size_t held = BytesOf(kResident) - before_;
    std::fprintf(stderr, "blocks of %.0f: %.0f bytes hold %.3f times that\n", double(size),
                 double(peak_), double(held) / double(peak_));
    CHECK(BytesInUse() == live_ && held > live_ / 2 && held <= peak_ + peak_ / 10);
  }

  void FreeEvery(size_t step) {
    for (size_t i = 0; i < blocks_.size(); i += step) {
      const Block block = blocks_[i];
      if (!block.first) continue;
      CHECK(block.first[0] == Mark(i) && block.first[block.second - 1] == Mark(i));
      CHECK(cudaMemset(block.first + block.second - 1, 0, 1) == cudaSuccess);
      CHECK(cudaMemset(block.first + block.second - 1, 0, 2) == cudaErrorInvalidValue);
      CHECK(cudaFree(block.first) == cudaSuccess);
      live_ -= block.second;
      blocks_[i] = Block();
    }
  }

 private:
  typedef std::pair<unsigned char *, size_t> Block;

  static unsigned char Mark(size_t index) { return static_cast<unsigned char>(index % 251); }

  std::vector<Block> blocks_;
  size_t live_, peak_, before_;
};

size_t size_under_test;

void OneSizeRefillsItsHoles() {
  Blocks blocks;
  for (size_t step = 3; step > 0; --step) {
    blocks.Fill(size_under_test);
    blocks.FreeEvery(step);
  }
}

void EachSizeReplacesTheLast() {
  Blocks blocks;
  for (size_t i = 0; i < 2 * kSizeCount; ++i) {
    blocks.Fill(kSizes[i < kSizeCount ? i : i * 5 % kSizeCount]);
    blocks.FreeEvery(1);
  }
}

void LargeBlocksLeaveNoHoles() {
  Blocks blocks;
  for (size_t i = 0; i < kSizeCount; ++i) {
    if (kSizes[i] < 16 * size_t(sysconf(_SC_PAGESIZE))) continue;
    blocks.Fill(kSizes[i]);
    blocks.FreeEvery(2 + i % 2);
  }
}

long PageFaults() {
  rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_minflt;
}

// As in a trainer whose temporaries follow the length of each utterance.
void Step(size_t frames) {
  const size_t widths[] = {40, 2392, 4096, 540};
  unsigned char *blocks[4];
  for (int i = 0; i < 4; ++i)
    std::memset(blocks[i] = Allocate(frames * widths[i]), 1, frames * widths[i]);
  for (int i = 0; i < 4; ++i) CHECK(cudaFree(blocks[i]) == cudaSuccess);
  unsigned char *scratch = Allocate(frames * 3000);
  std::memset(scratch, 1, frames * 3000);
  CHECK(cudaFree(scratch) == cudaSuccess);
}

void TemporariesOfChangingSizesReuseTheirPages() {
  const long start = PageFaults();
  Step(400);
  const long first = PageFaults() - start;
  for (size_t step = 0; step < 200; ++step) Step(200 + step * 37 % 200);
  std::fprintf(stderr, "%ld faults in one step, %ld in all\n", first, PageFaults() - start);
  CHECK(PageFaults() - start < 3 * first);
}

}  // namespace

int main() {
  for (size_t i = 0; i < kSizeCount; ++i) {
    size_under_test = kSizes[i];
    InChild(OneSizeRefillsItsHoles);
  }
  InChild(EachSizeReplacesTheLast);
  InChild(LargeBlocksLeaveNoHoles);
  InChild(TemporariesOfChangingSizesReuseTheirPages);
}
