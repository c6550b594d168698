// rekern in awkward corners of a process's life. The argument names a scenario; 0 means it held.

#include <dlfcn.h>
#include <pthread.h>
#include <rekern/cukernels.h>
#include <rekern/rekern.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "scenarios.h"

static std::atomic<long> allocations{0};
static std::atomic<bool> memory_is_short{false}, heap_is_exhausted{false}, threads_fail{false},
    fork_is_wanted{false};
static thread_local bool forks_between_allocations = false;

// These stand in front of the C library's, for rekern too.
extern "C" {
void *__libc_malloc(size_t);  // NOLINT(bugprone-reserved-identifier): glibc's name

void *malloc(size_t size) noexcept {
  allocations++;
  if (forks_between_allocations) {
    for (fork_is_wanted = true; fork_is_wanted;) usleep(100);
    usleep(2000);
  }
  return heap_is_exhausted || (memory_is_short && size > 4096) ? nullptr : __libc_malloc(size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) noexcept {
  if (threads_fail) return EAGAIN;
  const auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return real(thread, attributes, body, argument);
}
}

namespace {

const MatrixDim kBadDim = {2, 3, 1};

// The state letter of each of this process's threads.
std::string thread_states() {
  std::string states, line;
  for (const pid_t id : thread_ids()) {
    std::ifstream stat("/proc/self/task/" + std::to_string(id) + "/stat");
    if (std::getline(stat, line)) states += line[line.rfind(')') + 2];
  }
  return states;
}

// A softmax and a product that are large enough for threads, and a refusal, all checked.
void work() {
  const size_t n = 192;
  std::vector<float> x(n * n), y(n * n), product(n * n);
  for (size_t i = 0; i < x.size(); i++) x[i] = static_cast<float>(i * 7919 % 101) / 25;
  const rk_matrix xs = rk_f32(x.data(), n, n), ys = rk_f32(y.data(), n, n);
  EXPECT(rk_softmax(ys, xs) == RK_OK);
  EXPECT(rk_gemm(rk_f32(product.data(), n, n), 1, ys, RK_NO_TRANS, xs, RK_NO_TRANS, 0) == RK_OK);
  for (size_t row = 0; row < n; row++) {
    double total = 0, mean = 0;
    for (size_t k = 0; k < n; k++) total += std::exp(x[row * n + k]);
    for (size_t k = 0; k < n; k++) mean += std::exp(x[row * n + k]) / total * x[k * n + row];
    EXPECT(std::fabs(product[row * n + row] - mean) < 1e-4);
  }
  EXPECT(rk_exp(ys, rk_f32(x.data(), 2, n)) == RK_ERROR_SHAPE);
  EXPECT(std::string(rk_last_error()) == "rk_exp: x is 2 x 192; expected 192 x 192");
}

struct WorksAtBothEnds {
  const bool asked = std::getenv("WORK_OUTSIDE_MAIN") != nullptr;
  WorksAtBothEnds() { report("before"); }
  ~WorksAtBothEnds() { report("after"); }
  void report(const char *when) const {
    if (asked) work(), std::printf("%s\n", when);
  }
} static_object;

void outside_main() {
  work();
  std::thread([] {
    thread_local WorksAtBothEnds thread_object;
    work();
  }).join();
  // The pool grows from the static destructor, too.
  rk_set_num_threads(rk_num_threads() + 1);
}

void many_callers() {
  std::vector<std::thread> callers;
  for (size_t caller = 0; caller < 6; caller++) {
    callers.emplace_back([caller] {
      for (size_t round = 0; round < 8; round++) {
        EXPECT(rk_set_num_threads((caller + round) % 5) == RK_OK);
        work();
      }
    });
  }
  for (std::thread &caller : callers) caller.join();
}

void forks() {
  const auto child_works = [] {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      work();
      _exit(thread_states().size() == 3 ? 0 : 2);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  };
  rk_set_num_threads(3);
  work();
  child_works();
  std::atomic<bool> done{false};
  std::thread busy([&] {
    std::vector<float> x(1 << 20);
    while (!done) rk_tanh(rk_f32(x.data(), 1, x.size()), rk_f32(x.data(), 1, x.size()));
  });
  for (int round = 0; round < 10; round++) child_works();
  done = true;
  busy.join();
}

// The child's call must not wait for a set-up that another thread had under way at the fork.
void fork_during(void (*first_call)()) {
  std::atomic<bool> done{false};
  std::thread first([&] {
    forks_between_allocations = true;
    first_call();
    forks_between_allocations = false;
    done = true;
  });
  std::vector<pid_t> children;
  while (!done) {
    if (!fork_is_wanted.exchange(false)) continue;
    children.push_back(fork());
    if (children.back() == 0) alarm(20), first_call(), _exit(0);
  }
  first.join();
  EXPECT(!children.empty());
  for (const pid_t child : children) {
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  }
}

float early_x[256 * 256], early_y[256 * 256];

void fork_in_first_call() {
  fork_during([] { cudaF_sigmoid(dim3(1, 1), dim3(8, 8), early_y, early_x, MatrixDim{8, 8, 8}); });
}

void fork_in_first_product() {
  fork_during([] {
    // Large enough to allocate, and to start the pool.
    const rk_matrix x = rk_f32(early_x, 256, 256);
    EXPECT(rk_gemm(rk_f32(early_y, 256, 256), 1, x, RK_NO_TRANS, x, RK_NO_TRANS, 0) == RK_OK);
  });
}

// The workers start in one mode, and must follow the caller into others.
void float_modes() {
  rk_set_num_threads(3);
  std::vector<float> ones(1 << 22, 1), threes(ones.size(), 3), y(ones.size());
  const auto row = [](std::vector<float> &values) {
    return rk_f32(values.data(), 1, values.size());
  };
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(mode);
    EXPECT(rk_div(row(y), row(ones), row(threes)) == RK_OK);
    const float third = mode == FE_DOWNWARD ? 0.333333313F : 0.333333343F;
    EXPECT(y == std::vector<float>(y.size(), third));
  }
}

void small_calls() {
  float x[64] = {1, 2, 3}, y[64] = {}, weight[3 * 8] = {};
  const int labels[8] = {0, 1, 2, 3};
  const rk_matrix xs = rk_f32(x, 8, 8), ys = rk_f32(y, 8, 8), t = rk_f32(y, 8, 2),
                  picks = rk_i32(labels, 8, 1);
  // The first legacy call looks for a CUDA driver, and the dynamic loader allocates for that.
  cudaF_sigmoid(dim3(1, 1), dim3(8, 8), y, x, MatrixDim{8, 8, 8});
  const long before = allocations;
  cudaF_sigmoid(dim3(1, 1), dim3(8, 8), y, x, MatrixDim{8, 8, 8});
  EXPECT((rk_softmax(ys, xs) | rk_gather_rows(ys, xs, picks) |
          rk_col_sum(rk_f32(y, 1, 8), 1, xs, 0)) == RK_OK);
  EXPECT(rk_bitcode_mul(t, 4, picks, rk_f32(weight, 3, 8), xs) == RK_OK);
  EXPECT(rk_bitcode_mul_grad_weight(rk_f32(weight, 3, 8), 4, picks, t, xs) == RK_OK);
  EXPECT(allocations == before && thread_states().size() == 1);
}

void pool_size() {
  rk_set_num_threads(1);
  work();
  EXPECT(thread_states().size() == 1);
  rk_set_num_threads(3);
  work();
  for (int tries = 0; thread_states() != "RSS"; tries++) {
    EXPECT(tries < 2000);
    usleep(10000);
  }
}

void no_threads() {
  rk_set_num_threads(3);
  threads_fail = true;
  work();
  EXPECT(thread_states().size() == 1);
  threads_fail = false;
  work();
  EXPECT(thread_states().size() == 3);
}

void no_memory() {
  const size_t batch = 4096, width = 64;
  std::vector<float> x(batch * width, 1), t(batch * 2, 1), weight(3 * width, 5);
  const std::vector<int> labels(batch, 2);
  const auto gradient = [&] {
    return rk_bitcode_mul_grad_weight(rk_f32(weight.data(), 3, width), 4,
                                      rk_i32(labels.data(), batch, 1), rk_f32(t.data(), batch, 2),
                                      rk_f32(x.data(), batch, width));
  };
  memory_is_short = true;
  const rk_status status = gradient();
  memory_is_short = false;
  EXPECT(status == RK_ERROR_MEMORY && weight == std::vector<float>(3 * width, 5));
  EXPECT(gradient() == RK_OK && weight[0] == 5 + batch);
}

// Rows a gigabyte-sized stride apart, in address space that is otherwise never touched.
void offsets_of_64_bits() {
  const MatrixDim d = {6, 3, 1 << 30};
  const size_t stride = d.stride, bytes = 6 * stride * sizeof(float);
  void *space = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  EXPECT(space != MAP_FAILED);
  float *spaced = static_cast<float *>(space), packed[3] = {};
  for (size_t row = 0; row < 6; row++) spaced[row * stride + 1] = static_cast<float>(row);
  cudaF_add_scaled(dim3(1, 1), dim3(16, 16), 1, spaced, 1, spaced, d);
  cudaF_add_col_sum(1, 16, 1, spaced, 0, packed, d);
  EXPECT(spaced[5 * stride + 1] == 10 && packed[1] == 30);
  const int row = 4;
  cudaF_randomize(dim3(1, 1), dim3(16, 16), packed, spaced, &row, MatrixDim{1, 3, 3}, d);
  EXPECT(packed[1] == 8);
  cudaF_softmax(1, 16, spaced, spaced, d);
  EXPECT(std::fabs(spaced[5 * stride + 1] - 1 / (1 + 2 * std::exp(-10.0))) < 1e-6);
}

// A matrix without cells needs no memory, so nothing bounds its other extent. No loop may count it.
void empty_extents() {
  alarm(60);
  const size_t huge = size_t{1} << 60;
  const rk_matrix tall = rk_f32(nullptr, huge, 0), wide = rk_f32(nullptr, 0, huge),
                  no_values = rk_f32(nullptr, 1, 0), no_indices = rk_i64(nullptr, 1, 0);
  for (const rk_matrix m : {tall, wide}) {
    for (const auto unary : {rk_copy, rk_exp, rk_softmax, rk_log_softmax}) {
      EXPECT(unary(m, m) == RK_OK);
    }
    for (const auto binary : {rk_mul, rk_tanh_grad, rk_softmax_grad, rk_log_softmax_grad}) {
      EXPECT(binary(m, m, m) == RK_OK);
    }
    EXPECT(rk_transpose(rk_f32(nullptr, m.cols, m.rows), m) == RK_OK);
    EXPECT(rk_splice(m, m, no_indices) == RK_OK);
  }
  EXPECT(rk_col_sum(no_values, 1, tall, 0) == RK_OK && rk_col_var(no_values, tall) == RK_OK);
  EXPECT(rk_row_sum(no_values, wide) == RK_OK && rk_row_norm(no_values, wide, 3) == RK_OK);
  EXPECT(rk_row_close(no_indices, wide, wide, 0, 0) == RK_OK);
  EXPECT(rk_argmax(no_indices, wide, wide) == RK_OK);
  EXPECT(rk_gather_cols(tall, tall, no_indices, 0) == RK_OK);
  EXPECT(rk_gather_rows(wide, wide, no_indices) == RK_OK);
  EXPECT(rk_gemm(rk_f32(nullptr, 0, 0), 1, wide, RK_NO_TRANS, tall, RK_NO_TRANS, 0) == RK_OK);
}

void misaligned_out_pointer() {
  uint32_t words[2] = {7, 7};
  const auto between = reinterpret_cast<uint32_t *>(reinterpret_cast<char *>(words) + 2);
  EXPECT(rk_place_of(between, words) == RK_ERROR_ARGUMENT && words[0] == 7 && words[1] == 7);
  EXPECT(std::string(rk_last_error()).find("rk_place_of: place ") == 0);
  EXPECT(rk_place_of(words, words) == RK_OK && words[0] == RK_HOST);
}

// The least stack that rekern promises to run on, from the first call of the process.
void ignore(rk_status, const char *) {}

void small_stack() {
  rk_set_error_handler(ignore);
  rk_set_num_threads(3);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // AArch64's C library allows no less than 128 KiB.
  EXPECT(pthread_attr_setstacksize(&attributes, std::max<size_t>(32 << 10, PTHREAD_STACK_MIN)) ==
         0);
  const auto calls = [](void *) -> void * {
    const int rows = 1792, cols = 1024;
    std::vector<double> x(size_t{rows} * cols, 3), y(x.size());
    cudaD_softmax(rows, 1, y.data(), x.data(), MatrixDim{rows, cols, cols});
    EXPECT(y.back() == 1.0 / cols);
    EXPECT(rk_col_sum(rk_f64(y.data(), 1, 4), 1, rk_f64(x.data(), 8, 4), 0) == RK_OK && y[3] == 24);
    cudaF_apply_log(dim3(1, 1), dim3(4, 4), nullptr, kBadDim);
    work();
    return nullptr;
  };
  pthread_t thread;
  EXPECT(pthread_create(&thread, &attributes, calls, nullptr) == 0);
  pthread_join(thread, nullptr);
}

// The first calls of the process, the pool's start among them.
void exhausted_from_the_start() {
  std::vector<float> x(1 << 20, 2);
  const rk_matrix xs = rk_f32(x.data(), 1024, 1024);
  rk_tree *tree = nullptr;
  rk_set_error_handler(ignore);
  heap_is_exhausted = true;
  EXPECT(rk_mul(xs, xs, xs) == RK_OK && x.back() == 4);
  EXPECT(rk_tree_balanced(&tree, 5) == RK_ERROR_MEMORY && tree == nullptr);
  cudaF_set_const(dim3(1, 1), dim3(1, 1), x.data(), 7, MatrixDim{1, 1, 1});
  EXPECT(rk_take_error() == RK_ERROR_MEMORY && x[0] == 4);
  cudaF_apply_log(dim3(1, 1), dim3(4, 4), x.data(), kBadDim);
  EXPECT(std::strstr(rk_last_error(), "cudaF_apply_log: d has rows 2"));
  heap_is_exhausted = false;
  work();
}

// With 5 classes a path has 2 or 3 steps. The third cell of label 0 lies on an unmapped page.
void cells_past_a_path() {
  const size_t page = sysconf(_SC_PAGESIZE);
  char *pages = static_cast<char *>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  float *cells = reinterpret_cast<float *>(pages + page) - 2;
  float bias[4] = {1, 2, 3, 4}, weight[4] = {1, 1, 1, 1}, one = 1, sum = 0;
  const int label = 0;
  const rk_matrix t = rk_f32(cells, 1, 3), labels = rk_i32(&label, 1, 1),
                  weights = rk_f32(weight, 4, 1), input = rk_f32(&one, 1, 1);
  EXPECT((rk_bitcode_add(t, 5, labels, rk_f32(bias, 1, 4)) | rk_bitcode_sub(t, 5, labels) |
          rk_bitcode_mul(t, 5, labels, weights, input) |
          rk_bitcode_add_grad(rk_f32(bias, 1, 4), 5, labels, t) |
          rk_bitcode_sum(rk_f32(&sum, 1, 1), 5, labels, t, 1) |
          rk_bitcode_mul_grad_weight(weights, 5, labels, t, input) |
          rk_bitcode_mul_grad_input(input, 5, labels, t, weights)) == RK_OK);
  EXPECT(cells[0] == 2 && cells[1] == 2 && bias[0] == 3 && bias[1] == 4 && sum == 2 && one == 13);
}

// Looping over the padding would take days, and storing it terabytes.
void pooling_of_mostly_padding() {
  alarm(60);
  rk_set_num_threads(1);
  for (const size_t stride : {size_t{1}, size_t{1} << 20}) {
    const size_t padding = stride << 20, outputs = (padding + 3) / stride + 1;
    float x[4] = {1, 4, 2, 1}, dx[4] = {};
    std::vector<float> y(outputs);
    const rk_matrix xs = rk_f32(x, 1, 4), ys = rk_f32(y.data(), 1, outputs);
    rk_pool_settings pool = {sizeof(pool), 0, {1, 1, {4}}, {{padding + 1}, {stride}, {padding}}, 0};
    const long before = allocations;
    for (const uint32_t mode : {RK_POOL_AVERAGE, RK_POOL_MAX}) {
      pool.mode = mode;
      EXPECT(rk_pool(ys, xs, &pool) == RK_OK &&
             rk_pool_grad(rk_f32(dx, 1, 4), xs, ys, &pool) == RK_OK);
      EXPECT(y[0] == 1 && y[outputs / 2] == (mode == RK_POOL_MAX ? 4 : 2));
    }
    EXPECT(allocations == before && dx[0] == 1 && dx[1] >= 4 << 20);
  }
}

void handlers() {
  float x[6] = {};
  EXPECT(rk_take_error() == RK_OK && *rk_last_error() == 0);
  const rk_error_handler throwing = [](rk_status status, const char *message) {
    throw std::runtime_error(std::to_string(status) + " " + message);
  };
  EXPECT(rk_set_error_handler(throwing) == nullptr);
  std::string caught;
  try {
    rk_report(RK_OK);
    cudaF_apply_log(dim3(1, 1), dim3(4, 4), x, kBadDim);
  } catch (const std::runtime_error &error) {
    caught = error.what();
  }
  EXPECT(caught.find("1 cudaF_apply_log: d has rows 2") == 0);
  std::thread([] { EXPECT(rk_take_error() == RK_OK); }).join();
  EXPECT(rk_take_error() == RK_ERROR_ARGUMENT && rk_take_error() == RK_OK);
  EXPECT(rk_set_error_handler(nullptr) == throwing);
}

void default_handler() {
  float x[6] = {};
  cudaF_apply_log(dim3(1, 1), dim3(4, 4), x, kBadDim);
  EXPECT(rk_set_num_threads(SIZE_MAX) == RK_ERROR_ARGUMENT);
  rk_report(rk_exp(rk_f32(x, 2, 3), rk_f32(nullptr, 2, 3)));
}

void settings() {
  std::printf("%s %zu %s\n", rk_version(), rk_num_threads(), rk_instruction_set());
}

}  // namespace

int main(int argc, char **argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  return run_scenario(argc, argv,
                      {NAMED(outside_main),
                       NAMED(many_callers),
                       NAMED(forks),
                       NAMED(fork_in_first_call),
                       NAMED(fork_in_first_product),
                       NAMED(float_modes),
                       NAMED(small_calls),
                       NAMED(pool_size),
                       NAMED(no_threads),
                       NAMED(no_memory),
                       NAMED(offsets_of_64_bits),
                       NAMED(empty_extents),
                       NAMED(misaligned_out_pointer),
                       NAMED(small_stack),
                       NAMED(exhausted_from_the_start),
                       NAMED(cells_past_a_path),
                       NAMED(pooling_of_mostly_padding),
                       NAMED(handlers),
                       NAMED(default_handler),
                       NAMED(settings)});
}
