// rekern's threads, among those of a host that pins, renices and ends its own.

#include <pthread.h>
#include <rekern/rekern.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <thread>

#include "scenarios.h"

#ifdef _OPENMP
#include <omp.h>
#endif

// More than a worker's own stack. The C library takes it out of every thread's.
thread_local char large_thread_local[3 << 20];

namespace {

void large_call() {
  const size_t rows = 1792, cols = 1024;
  std::vector<double> x(rows * cols, 3);
  EXPECT(rk_softmax(rk_f64(x.data(), rows, cols), rk_f64(x.data(), rows, cols)) == RK_OK);
  EXPECT(x == std::vector<double>(x.size(), 1.0 / cols));
}

std::vector<pid_t> workers() {
  std::vector<pid_t> ids = thread_ids();
  ids.erase(std::remove(ids.begin(), ids.end(), getpid()), ids.end());
  return ids;
}

int cpu_count(pid_t thread) {
  cpu_set_t cpus;
  return sched_getaffinity(thread, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

// Prints the default number of threads, and the CPUs that a worker may use.
void report() {
  const size_t threads = rk_num_threads();
  rk_set_num_threads(2);
  large_call();
  // Long enough for it to be asleep: while awake, it may leave one CPU out for a moment.
  usleep(50000);
  EXPECT(workers().size() == 1);
  std::printf("%zu %d\n", threads, cpu_count(workers()[0]));
}

void pinned_caller() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  EXPECT(sched_setaffinity(0, sizeof(one), &one) == 0);
  report();
  EXPECT(cpu_count(0) == 1);
}

void openmp() {
#ifdef _OPENMP
  EXPECT(omp_get_proc_bind() != omp_proc_bind_false);
#endif
  report();
  EXPECT(cpu_count(0) == 1);
}

void main_ends_with_pthread_exit() {
  alarm(60);
  rk_set_num_threads(3);
  large_call();
  EXPECT(workers().size() == 2);
  std::atexit([] { std::puts("exited"); });
  pthread_exit(nullptr);
}

void workers_end_and_return() {
  alarm(60);
  rk_set_num_threads(3);
  for (int round = 0; round < 2; round++) {
    large_thread_local[round] = 1;
    large_call();
    EXPECT(workers().size() == 2);
    while (!workers().empty()) usleep(10000);
  }
}

// A job that follows a pause is shared only if it is large, and a few long rows are.
void lone_call_on_long_rows() {
  alarm(60);
  rk_set_num_threads(2);
  const size_t rows = 8, cols = 1 << 20;
  std::vector<float> cells(rows * cols, 1), results(rows);
  const rk_matrix x = rk_f32(cells.data(), rows, cols), y = rk_f32(results.data(), rows, 1);
  const auto starts_a_worker = [](const std::function<rk_status()> &call) {
    while (!workers().empty()) usleep(10000);
    return call() == RK_OK && workers().size() == 1;
  };
  large_call();
  EXPECT(starts_a_worker([&] { return rk_row_sum(y, x); }));
  EXPECT(starts_a_worker([&] { return rk_row_norm(y, x, 2); }));
  EXPECT(starts_a_worker([&] { return rk_softmax(x, x); }));
}

void priorities() {
  rk_set_num_threads(3);
  const auto call_and_count_peers = [] {
    large_call();
    const std::vector<pid_t> ids = workers();
    return std::count_if(ids.begin(), ids.end(), [](pid_t id) {
      return id != gettid() && getpriority(PRIO_PROCESS, id) == getpriority(PRIO_PROCESS, 0) &&
             sched_getscheduler(id) == sched_getscheduler(0);
    });
  };
  std::thread([&] {
    EXPECT(setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 1) == 0);
    EXPECT(call_and_count_peers() == 2);
  }).join();
  EXPECT(call_and_count_peers() == 2);
  std::thread([&] {
    const sched_param none{};
    EXPECT(sched_setscheduler(0, SCHED_BATCH, &none) == 0);
    EXPECT(call_and_count_peers() == 2);
  }).join();
  EXPECT(call_and_count_peers() == 2);
}

// By the worker's own CPU clock, which other processes on the machine cannot advance.
void awake_time() {
  rk_set_num_threads(2);
  std::vector<float> x(1 << 18);
  const auto call = [&] { rk_tanh(rk_f32(x.data(), 1, x.size()), rk_f32(x.data(), 1, x.size())); };
  std::vector<long> spins;
  for (int round = 0; round < 21; round++) {
    call();
    // The kernel's ID for the scheduler's clock of one thread.
    const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(workers().at(0)) << 3 | 6);
    timespec before{}, after{};
    for (int burst = 0; burst < 5; burst++) call();
    EXPECT(clock_gettime(clock, &before) == 0);
    usleep(5000);
    EXPECT(clock_gettime(clock, &after) == 0);
    spins.push_back((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec);
  }
  std::sort(spins.begin(), spins.end());
  EXPECT(spins[spins.size() / 2] < 300000);
}

}  // namespace

int main(int argc, char **argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  return run_scenario(argc, argv,
                      {NAMED(report), NAMED(pinned_caller), NAMED(openmp),
                       NAMED(main_ends_with_pthread_exit), NAMED(workers_end_and_return),
                       NAMED(lone_call_on_long_rows), NAMED(priorities), NAMED(awake_time)});
}
