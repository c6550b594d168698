// rekern's threads, among those of a host that pins, renices and ends its own.

#include <pthread.h>
#include <rekern/rekern.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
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

std::atomic<pid_t> bystander{0};

std::vector<pid_t> workers() {
  std::vector<pid_t> ids = thread_ids();
  for (const pid_t own : {getpid(), bystander.load()})
    ids.erase(std::remove(ids.begin(), ids.end(), own), ids.end());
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

void pin(const std::vector<pid_t> &threads) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  for (const pid_t thread : threads) sched_setaffinity(thread, sizeof(one), &one);
}

void pinned_caller() {
  std::thread([] {
    bystander = gettid();
    pause();
  }).detach();
  while (bystander == 0) usleep(1000);
  pin({0});
  report();
  EXPECT(cpu_count(0) == 1);
}

// No thread runs elsewhere, not even one that starts after the earlier workers have ended.
void expect_one_cpu() {
  usleep(2000);
  for (int round = 0; round < 2; round++) {
    large_call();
    usleep(50000);
    for (const pid_t thread : thread_ids()) EXPECT(cpu_count(thread) <= 1);
    while (!workers().empty()) usleep(10000);
  }
}

void child_pins_itself() {
  rk_set_num_threads(3);
  large_call();
  if (fork() == 0) {
    pin({0});
    expect_one_cpu();
    _exit(0);
  }
  int status = 1;
  EXPECT(wait(&status) > 0 && status == 0);
}

// As by `taskset -a`.
void whole_process_is_moved() {
  rk_set_num_threads(3);
  large_call();
  pin(thread_ids());
  expect_one_cpu();
}

long mapped_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * getpagesize();
}

// Products pack their factors, and a search grows its frontier, on each worker.
void address_space() {
  const size_t n = 1024, threads = 24;
  std::vector<float> a(n * n, 1), c(n * n);
  std::vector<int32_t> classes(n * 600);
  rk_tree *tree = nullptr;
  EXPECT(rk_tree_balanced(&tree, n + 1) == RK_OK);
  const rk_matrix x = rk_f32(a.data(), n, n), y = rk_f32(c.data(), n, n);
  const long before = mapped_bytes();
  rk_set_num_threads(threads);
  for (int round = 0; round < 3; round++) {
    EXPECT(rk_gemm(y, 1, x, RK_TRANS, x, RK_TRANS, 0) == RK_OK);
    const rk_matrix best = rk_i32(classes.data(), n, 600), zeros = rk_f32(c.data(), n, 8);
    EXPECT(rk_fill(zeros, 0) == RK_OK);
    EXPECT(rk_hsigmoid_top_k(best, rk_none(), tree, zeros, zeros, rk_none()) == RK_OK);
  }
  EXPECT(workers().size() == threads - 1);
  EXPECT(mapped_bytes() - before <
         static_cast<long>(threads * ((4 << 20) + sizeof(large_thread_local))));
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
                      {NAMED(report), NAMED(pinned_caller), NAMED(child_pins_itself),
                       NAMED(whole_process_is_moved), NAMED(address_space), NAMED(openmp),
                       NAMED(main_ends_with_pthread_exit), NAMED(workers_end_and_return),
                       NAMED(lone_call_on_long_rows), NAMED(priorities), NAMED(awake_time)});
}
