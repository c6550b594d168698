// Runs the threads of a block as fibers.
//
// Each warp goes as far as it can before the next one starts, and so does each lane. That is the
// least forgiving schedule for a missing barrier.

#undef _FORTIFY_SOURCE  // Its longjmp refuses to change stacks.

#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

#include "device.h"

Extents threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned kWarp = 32;
constexpr size_t kStackBytes = 64 << 10;

enum class State { kReady, kAtShuffle, kAtBarrier, kDone };

struct Fiber {
  jmp_buf resume;
  bool is_started;
  State state;
  Extents index;
  // A lane may offer its next value before its partner has taken this one, so there are two.
  unsigned offers[2], shuffles;
};

Fiber fibers[1024];
Fiber *running;
jmp_buf scheduler;
const std::function<void()> *thread_body;

// swapcontext would make a system call each time, so it only starts a fiber.
void pause_as(State state) {
  running->state = state;
  if (!_setjmp(running->resume)) _longjmp(scheduler, 1);
}

void fiber_main() {
  for (;;) {
    (*thread_body)();
    pause_as(State::kDone);
  }
}

void resume(Fiber &fiber) {
  running = &fiber;
  threadIdx = fiber.index;
  if (_setjmp(scheduler)) return;
  if (std::exchange(fiber.is_started, true)) _longjmp(fiber.resume, 1);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {malloc(kStackBytes), 0, kStackBytes};
  makecontext(&start, fiber_main, 0);
  setcontext(&start);
}

// 0 to `count`: forwards, backwards or shuffled.
std::vector<unsigned> order(unsigned count, unsigned turn) {
  std::vector<unsigned> items(count);
  std::iota(items.begin(), items.end(), 0);
  if (turn % 3 == 1) std::reverse(items.begin(), items.end());
  if (turn % 3 == 2) std::shuffle(items.begin(), items.end(), std::minstd_rand(turn));
  return items;
}

// Returns whether the warp stopped at a barrier.
bool run_warp(Fiber *warp, const std::vector<unsigned> &lanes) {
  const auto count = [&](State state) {
    return std::count_if(warp, warp + kWarp, [&](Fiber &lane) { return lane.state == state; });
  };
  for (;;) {
    for (const unsigned lane : lanes) {
      if (warp[lane].state != State::kDone) resume(warp[lane]);
    }
    const auto shuffling = count(State::kAtShuffle);
    if (shuffling == 0) return count(State::kAtBarrier) > 0;
    if (shuffling != kWarp) emulator::fault("only part of a warp reached a shuffle");
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
void __syncthreads() { pause_as(State::kAtBarrier); }

unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance) {
  if (mask != ~0U) emulator::fault("only shuffles of a whole warp are emulated");
  const unsigned slot = running->shuffles++ % 2;
  running->offers[slot] = value;
  pause_as(State::kAtShuffle);
  return fibers[(running - fibers) ^ distance].offers[slot];
}
// NOLINTEND(bugprone-reserved-identifier)

void emulator::fault(const std::string &what) {
  fprintf(stderr, "emulator: %s\n", what.c_str());
  abort();
}

void emulator::run_grid(Extents grid, Extents block, unsigned turn,
                        const std::function<void()> &body) {
  gridDim = grid;
  blockDim = block;
  thread_body = &body;
  const unsigned threads = block.x * block.y * block.z;
  const auto warps = order((threads + kWarp - 1) / kWarp, turn), lanes = order(kWarp, turn / 3);
  const auto position = [](unsigned n, Extents in) {
    return Extents{n % in.x, n / in.x % in.y, n / in.x / in.y};
  };
  for (unsigned n = 0; n < threads; ++n) fibers[n].index = position(n, block);
  for (const unsigned number : order(grid.x * grid.y * grid.z, turn / 9)) {
    blockIdx = position(number, grid);
    for (unsigned n = 0; n < warps.size() * kWarp; ++n) {
      fibers[n].state = n < threads ? State::kReady : State::kDone;
      fibers[n].shuffles = 0;
    }
    for (bool at_barrier = true; at_barrier;) {
      at_barrier = false;
      for (const size_t warp : warps) at_barrier |= run_warp(&fibers[warp * kWarp], lanes);
    }
  }
}
