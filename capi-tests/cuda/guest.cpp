// How rekern behaves in a program that uses CUDA, on the emulated driver. The argument names one
// scenario, as each needs a fresh process; without one, it lists those that should exit with 0.

#include <rekern/cukernels.h>
#include <rekern/rekern.h>

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "controls.h"

#define CHECK(condition) check(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == 0)

namespace {

using Cells = std::vector<float>;

void check(bool holds, int line, const char *condition) {
  if (holds) return;
  fprintf(stderr, "line %d: %s is false; rekern last said \"%s\"\n", line, condition,
          rk_last_error());
  exit(1);
}

bool said(const char *phrase) { return strstr(rk_last_error(), phrase) != nullptr; }
CUdeviceptr address(const void *pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
float *pointer(CUdeviceptr address) {
  return reinterpret_cast<float *>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUcontext current() {
  CUcontext context = nullptr;
  OK(cuCtxGetCurrent(&context));
  return context;
}

CUcontext use(int device) {
  CUcontext context = nullptr;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, device));
  OK(cuCtxSetCurrent(context));
  return context;
}

float *upload(const Cells &cells) {
  CUdeviceptr memory = 0;
  OK(cuMemAlloc(&memory, cells.size() * sizeof(float)));
  OK(cuMemcpyHtoD(memory, cells.data(), cells.size() * sizeof(float)));
  return pointer(memory);
}

Cells download(const float *memory, size_t count) {
  Cells cells(count);
  OK(cuMemcpyDtoH(cells.data(), address(memory), count * sizeof(float)));
  return cells;
}

float first(const float *memory) { return download(memory, 1)[0]; }
rk_matrix cuda(float *data, size_t rows = 1, size_t cols = 1) {
  return rk_on_cuda(rk_f32(data, rows, cols));
}

// A legacy call on one cell. It returns the status.
rk_status set(float *cell, float value) {
  cudaF_set_const(dim3(), dim3(), cell, value, MatrixDim{1, 1, 1});
  return rk_take_error();
}

uint32_t place_of(const void *data) {
  uint32_t place = 9;
  OK(rk_place_of(&place, data));
  return place;
}

void keep_going() {
  rk_set_error_handler([](rk_status, const char *) {});
}

// A column sum that needs scratch memory, and a product that needs a cuBLAS handle.
constexpr size_t kTall = 20000;
void use_every_resource() {
  float *ones = upload(Cells(kTall, 1)), *result = upload({0});
  OK(rk_col_sum(cuda(result), 1, cuda(ones, kTall), 0));
  CHECK(first(result) == kTall);
  OK(rk_gemm(cuda(result), 2, cuda(ones, 1, 5), RK_NO_TRANS, cuda(ones, 5), RK_NO_TRANS, 0));
  CHECK(first(result) == 10);
}

void cuda_starts_late() {
  float on_host = 0;
  OK(set(&on_host, 1));
  CHECK(on_host == 1 && place_of(&on_host) == RK_HOST && emulator_calls("cuInit") == 0);
  use(0);
  float *on_device = upload({0});
  OK(set(on_device, 2));
  OK(set(&on_host, 3));
  CHECK(first(on_device) == 2 && on_host == 3 && emulator_calls("cuLaunchKernel") == 1);
  CHECK(place_of(on_device) == RK_CUDA && emulator_calls("cuInit") == 1);
}

void shared_memory_goes_to_the_gpu() {
  use(0);
  CUdeviceptr managed = 0;
  void *pinned = nullptr;
  static float registered[2];
  OK(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemAllocHost(&pinned, 4));
  OK(cuMemHostRegister(registered, sizeof(registered), 0));
  for (float *cell : {pointer(managed), static_cast<float *>(pinned), registered + 1}) {
    OK(set(cell, 5));
    CHECK(*cell == 5 && place_of(cell) == RK_CUDA);
  }
  CHECK(emulator_calls("cuLaunchKernel") == 3);
  // They follow an operand that only one device can reach.
  CUcontext second = use(1);
  OK(rk_copy(cuda(pointer(managed)), cuda(upload({6}))));
  CHECK(*pointer(managed) == 6 && emulator_last_context() == second);
}

void the_pointer_picks_the_context() {
  CUcontext second = use(1);
  float *cell = upload({0});
  CUcontext own = use(0);
  OK(set(cell, 1));
  CHECK(emulator_last_context() == second && current() == own && first(cell) == 1);
  std::thread([&] {
    OK(set(cell, 2));
    OK(rk_synchronize(cuda(cell)));
    CHECK(current() == nullptr);
  }).join();
  CHECK(first(cell) == 2);
}

void pool_memory_goes_to_the_primary_context() {
  CUcontext own = use(0);
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 1};
  CUmemoryPool pool = nullptr;
  CUdeviceptr memory = 0;
  OK(cuMemPoolCreate(&pool, &properties));
  OK(cuMemAllocFromPoolAsync(&memory, 4, pool, nullptr));
  OK(set(pointer(memory), 1));
  OK(set(pointer(memory), 2));
  CHECK(current() == own && first(pointer(memory)) == 2);
  CHECK(emulator_calls("cuDevicePrimaryCtxRelease_v2") == 1 && emulator_last_context() == use(1));
}

void mixed_places_are_refused() {
  keep_going();
  use(0);
  float *on_first = upload({1}), on_host = 2;
  use(1);
  CHECK(rk_copy(cuda(on_first), cuda(upload({3}))) == RK_ERROR_PLACE && said("x is on device 1"));
  CHECK(rk_copy(cuda(on_first), cuda(&on_host)) == RK_ERROR_PLACE && said("unknown to CUDA"));
  cudaF_mul_elem(dim3(), dim3(), &on_host, on_first, MatrixDim{1, 1, 1});
  CHECK(rk_take_error() == RK_ERROR_PLACE && said("A is on a CUDA device"));
  CHECK(first(on_first) == 1 && on_host == 2);
}

void calls_only_queue_work_on_the_threads_stream() {
  use(0);
  float *cell = upload({0});
  use_every_resource();
  CHECK(emulator_last_stream() == CU_STREAM_LEGACY);
  CUstream stream = nullptr;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  rk_set_stream(stream);
  use_every_resource();
  CHECK(emulator_last_stream() == stream);
  std::thread([&] { OK(set(cell, 1)); }).join();
  CHECK(emulator_last_stream() == CU_STREAM_LEGACY && emulator_calls("cuStreamSynchronize") == 0);
  OK(rk_synchronize(cuda(cell)));
  CHECK(emulator_last_stream() == stream && emulator_calls("cuStreamSynchronize") == 1);
  rk_set_stream(nullptr);
  OK(set(cell, 2));
  CHECK(emulator_last_stream() == CU_STREAM_LEGACY);
}

void a_reset_leaves_nothing_stale() {
  CUcontext before = use(0);
  OK(set(upload({0}), 1));
  CHECK(emulator_calls("cublasCreate_v2") == 0);
  use_every_resource();
  use_every_resource();
  CHECK(emulator_calls("cublasCreate_v2") == 1 && emulator_calls("cuMemPoolCreate") == 1);
  OK(cuDevicePrimaryCtxReset(0));
  CHECK(use(0) == before);
  use_every_resource();
  OK(rk_synchronize(cuda(upload({0}))));
  CHECK(emulator_calls("cublasCreate_v2") == 2 && emulator_calls("cuMemPoolCreate") == 1);
}

void a_stream_of_another_device_is_refused() {
  keep_going();
  use(1);
  CUstream elsewhere = nullptr;
  OK(cuStreamCreate(&elsewhere, 0));
  use(0);
  float *cell = upload({1});
  rk_set_stream(elsewhere);
  CHECK(set(cell, 2) == RK_ERROR_PLACE && said("stream belongs to another context"));
  CHECK(rk_synchronize(cuda(cell)) == RK_ERROR_PLACE && first(cell) == 1);
}

void scratch_needs_no_memory_pool() {
  use(0);
  float *ones = upload(Cells(kTall, 1)), *result = upload({0});
  OK(set(result, 0));
  const int allocations = emulator_allocations();
  emulator_fail_next("cuMemPoolCreate", CUDA_ERROR_NOT_SUPPORTED);
  for (int turn = 0; turn < 2; ++turn)
    cudaF_add_col_sum(1, 1, 1, ones, 1, result, MatrixDim{kTall, 1, 1});
  CHECK(first(result) == 2 * kTall && emulator_allocations() == allocations);
  CHECK(emulator_calls("cuMemPoolCreate") == 1 && emulator_calls("cuMemAllocFromPoolAsync") == 0);
}

void a_pointer_that_no_context_knows_is_the_hosts_if_it_can_be_read() {
  keep_going();
  use(0);
  float *cell = upload({1}), on_host = 0;
  emulator_fail_next("cuPointerGetAttributes", CUDA_ERROR_INVALID_CONTEXT);
  CHECK(set(&on_host, 2) == RK_OK && on_host == 2);
  emulator_fail_next("cuPointerGetAttributes", CUDA_ERROR_INVALID_CONTEXT);
  CHECK(set(cell, 2) == RK_ERROR_DEVICE && first(cell) == 1);
}

void each_stream_has_its_own_cublas_handle() {
  use(0);
  CUstream streams[20];
  for (CUstream &stream : streams) OK(cuStreamCreate(&stream, 0));
  const auto use_on = [](CUstream stream) { rk_set_stream(stream), use_every_resource(); };
  for (const int k : {0, 1, 0, 1}) use_on(streams[k]);
  CHECK(emulator_calls("cublasCreate_v2") == 2);
  // This one name stands for a stream of each thread.
  use_on(CU_STREAM_PER_THREAD);
  std::thread([&] { use(0), use_on(CU_STREAM_PER_THREAD); }).join();
  CHECK(emulator_calls("cublasCreate_v2") == 4);
  for (CUstream stream : streams) use_on(stream);
  CHECK(emulator_calls("cublasCreate_v2") - emulator_calls("cublasDestroy_v2") <= 16);
}

// Kaldi's symbols cannot be declared beside TNet's.
template <class... Argument>
void kaldi(const char *name, Argument... arguments) {
  void *symbol = dlsym(dlopen("librekern_kaldi.so.1", RTLD_NOW), name);
  CHECK(symbol != nullptr);
  reinterpret_cast<void (*)(Argument...)>(symbol)(arguments...);
}

void kaldis_symbols_use_the_per_thread_stream() {
  use(0);
  float *cell = upload({1});
  const auto scale = [&] { kaldi("cudaF_scale", dim3(), dim3(), cell, 2.0F, MatrixDim{1, 1, 1}); };
  scale();
  CHECK(emulator_last_stream() == CU_STREAM_PER_THREAD && first(cell) == 2);
  kaldi("cuda_legacy_noop");
  CHECK(emulator_last_stream() == CU_STREAM_LEGACY && emulator_calls("cuLaunchKernel") == 2);
  CUstream chosen = nullptr;
  OK(cuStreamCreate(&chosen, 0));
  rk_set_stream(chosen);
  scale();
  CHECK(emulator_last_stream() == chosen && emulator_calls("cuStreamSynchronize") == 0);
  keep_going();
  float on_host = 3;
  kaldi("cudaF_vec_mul_elements", 1, 1, &on_host, cell, 1);
  CHECK(rk_take_error() == RK_ERROR_PLACE && said("v is on the host") && on_host == 3);
}

// One query for each operand, one for the context, and the launches. Scratch memory takes two more.
void calls_to_the_driver_are_few() {
  use(0);
  float *y = upload({1, 2}), *x = upload(Cells(kTall, 1)), *z = upload({0, 0});
  const MatrixDim d{1, 2, 2};
  const auto costs = [](int most, auto call) {
    call();
    const int before = emulator_all_calls();
    call();
    const int calls = emulator_all_calls() - before;
    if (calls > most) std::fprintf(stderr, "%d calls; expected at most %d\n", calls, most);
    CHECK(rk_take_error() == RK_OK && calls <= most);
  };
  costs(1 + 2, [&] { set(y, 1); });
  costs(3 + 2, [&] { cudaF_diff_sigmoid(dim3(), dim3(2), y, x, z, d); });
  costs(3 + 2, [&] { cudaF_randomize(dim3(), dim3(2), y, x, reinterpret_cast<int *>(z), d, d); });
  costs(2 + 5, [&] { cudaF_add_col_sum(1, 1, 1, x, 0, y, MatrixDim{kTall, 1, 1}); });
  costs(3 + 2, [&] { kaldi("cudaF_copy_rows", dim3(), dim3(), y, x, z, d, 2); });
  costs(2 + 2, [&] {
    kaldi("cudaF_add_row_sum_mat", y, x, nullptr, MatrixDim{kTall, 1, 1}, 1.0F, 0.0F);
  });
  costs(3 + 2, [&] { kaldi("cudaF_trace_mat_mat_trans", x, x, MatrixDim{kTall, 1, 1}, 1, y); });
  // The arrays are on the host, and 200 copies take two launches.
  std::vector<int> ones(200, 1);
  std::vector<float *> from(200, x), to(200, y);
  costs(6 + 1 + 3, [&] {
    kaldi("cudaF_batched_copy_mats", 200, ones.data(), ones.data(), from.data(), ones.data(),
          to.data(), ones.data());
  });
  // Two operations: the sum, and the zeros in the other parts.
  costs(2 + 2 * 2, [&] { kaldi("cudaF_vec_sum", 2, 256, x, y, 9, 1); });
}

void a_tree_survives_a_reset_and_frees_only_its_own_memory() {
  const uint64_t counts[] = {1, 1, 5};
  rk_tree *tree = nullptr;
  OK(rk_tree_huffman(&tree, counts, 3));
  // With a logit of 0 at each node, the common class has probability 1/2.
  const auto uploads_after_use = [&](int device) {
    use(device);
    float *out = upload({9, 9, 9}), *input = upload({1}), *weight = upload({0, 0});
    OK(rk_hsigmoid_log_probs(cuda(out, 1, 3), tree, cuda(input), cuda(weight, 2), rk_none()));
    const Cells log_probs = download(out, 3);
    CHECK(log_probs[2] < -0.69F && log_probs[2] > -0.7F && log_probs[0] == 2 * log_probs[2]);
    return emulator_calls("cuMemcpyHtoDAsync_v2");
  };
  CHECK(uploads_after_use(0) == 1 && uploads_after_use(0) == 1 && uploads_after_use(1) == 2);
  OK(cuDevicePrimaryCtxReset(0));
  CHECK(uploads_after_use(0) == 3);
  const int allocations = emulator_allocations();
  rk_tree_free(tree);
  CHECK(emulator_allocations() == allocations - 2);
}

void scratch_is_private_and_returned() {
  use(0);
  float *results = upload({0, 0});
  float *columns[] = {upload(Cells(kTall, 1)), upload(Cells(kTall, 2))};
  const auto sum = [&](int k) {
    for (int n = 0; n < 20; ++n) OK(rk_col_sum(cuda(results + k), 1, cuda(columns[k], kTall), 1));
  };
  OK(rk_synchronize(cuda(results)));
  const int allocations = emulator_allocations();
  std::thread other(sum, 1);
  sum(0);
  other.join();
  CHECK(download(results, 2) == (Cells{20 * kTall, 40 * kTall}));
  CHECK(emulator_calls("cuMemAllocFromPoolAsync") == 40 && emulator_allocations() == allocations);
}

void failures_are_reported_and_not_remembered() {
  keep_going();
  use(1);
  float *ones = upload(Cells(kTall, 1)), *result = upload({7});
  CUcontext own = use(0);
  const auto sum = [&] { return rk_col_sum(cuda(result), 1, cuda(ones, kTall), 0); };
  emulator_fail_next("cuLibraryLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU);
  CHECK(set(result, 1) == RK_ERROR_DEVICE && said("CUDA_ERROR_NO_BINARY_FOR_GPU"));
  emulator_fail_next("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(sum() == RK_ERROR_MEMORY && said("CUDA_ERROR_OUT_OF_MEMORY"));
  const int allocations = emulator_allocations();
  emulator_fail_next("cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  CHECK(sum() == RK_ERROR_DEVICE && said("cuLaunchKernel gave CUDA_ERROR_LAUNCH_OUT_OF"));
  // NOLINTNEXTLINE: a code from a later driver.
  emulator_fail_next("cuLaunchKernel", static_cast<CUresult>(987));
  CHECK(set(result, 1) == RK_ERROR_DEVICE && said("an unknown error (987)"));
  CHECK(first(result) == 7 && current() == own && emulator_allocations() == allocations);
  OK(sum());
  CHECK(first(result) == kTall);
}

void a_bad_index_is_reported_once_on_its_device() {
  use(1);
  float *elsewhere = upload({0});
  use(0);
  float *y = upload({1}), *x = upload({2});
  const int32_t bad = 1;
  float *index = upload({0});
  OK(cuMemcpyHtoD(address(index), &bad, sizeof(bad)));
  OK(rk_gather_rows(cuda(y), cuda(x), rk_on_cuda(rk_typed(index, 1, 1, RK_I32))));
  OK(rk_synchronize(cuda(elsewhere)));
  CHECK(rk_synchronize(cuda(y)) == RK_ERROR_INDEX && first(y) == 1);
  OK(rk_synchronize(cuda(y)));
}

// A caching allocator puts source and destination in one allocation.
void randomize_within_one_allocation() {
  use(0);
  float *cells = upload({1, 2, 3, 0, 0}), *indices = upload({0, 0});
  const int from[] = {2, 1};
  OK(cuMemcpyHtoD(address(indices), from, sizeof(from)));
  const MatrixDim d{2, 1, 1};
  cudaF_randomize(dim3(), dim3(1, 2), cells + 3, cells, reinterpret_cast<int *>(indices), d, d);
  CHECK(download(cells, 5) == (Cells{1, 2, 3, 3, 2}));
}

void offsets_have_64_bits() {
  use(0);
  const size_t stride = (size_t(1) << 32) + 4;
  CUdeviceptr memory = 0;
  OK(cuMemAlloc(&memory, (stride + 4) * sizeof(float)));
  const rk_matrix far_apart = rk_strided(cuda(pointer(memory), 2, 4), stride);
  float *sums = upload(Cells(4));
  OK(rk_fill(far_apart, 3));
  OK(rk_softmax(far_apart, far_apart));
  OK(rk_col_sum(cuda(sums, 1, 4), 1, far_apart, 0));
  CHECK(first(pointer(memory) + stride) == 0.25F && download(sums, 4) == Cells(4, 0.5F));
}

void device_calls_do_nothing_at_exit() {
  use(0);
  float *cell = upload({1}), on_host = 0;
  use_every_resource();
  emulator_fail_all(CUDA_ERROR_DEINITIALIZED);
  OK(set(cell, 2));
  OK(rk_fill(cuda(cell), 3));
  OK(rk_synchronize(cuda(cell)));
  OK(set(&on_host, 4));
  emulator_fail_all(CUDA_SUCCESS);
  CHECK(first(cell) == 1 && on_host == 4);
}

void the_stub_is_not_taken_for_host_memory() {
  keep_going();
  use(0);
  float *cell = upload({1});
  emulator_fail_all(CUDA_ERROR_STUB_LIBRARY);
  CHECK(set(cell, 2) == RK_ERROR_DEVICE && said("the toolkit's stub"));
}

void the_emulator_enforces_the_drivers_limits() {
  use(0);
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  OK(cuLibraryGetKernel(&kernel, library, "merge_runs_i64"));
  const auto launch = [&](unsigned grid_y, unsigned threads, unsigned shared, size_t bytes) {
    long long no_keys[4] = {};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, no_keys, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), 1, grid_y, 1, threads, 1, 1, shared,
                          nullptr, nullptr, extra);
  };
  OK(launch(65535, 1, 48 << 10, 32));
  CHECK(launch(65536, 1, 0, 32) && launch(0, 1, 0, 32) && launch(1, 257, 0, 32));
  CHECK(launch(1, 1, (48 << 10) + 1, 32) && launch(1, 1, 0, 24));
  OK(cuCtxSetCurrent(nullptr));
  CHECK(launch(1, 1, 0, 32) == CUDA_ERROR_INVALID_CONTEXT);
}

void a_failed_launch() {
  use(0);
  emulator_fail_next("cuLaunchKernel", CUDA_ERROR_LAUNCH_FAILED);
  set(upload({0}), 1);
}

void a_bad_shape() {
  use(0);
  cudaF_apply_log(dim3(), dim3(), upload({0}), MatrixDim{-1, 1, 1});
}

void a_reported_status() {
  use(0);
  rk_report(rk_exp(cuda(upload({0})), cuda(nullptr)));
}

void a_host_only_build() {
  keep_going();
  use(0);
  float *cell = upload({1}), on_host = 0;
  CHECK(strstr(rk_build_info(), "cuda=none") != nullptr);
  CHECK(set(cell, 2) == RK_ERROR_UNSUPPORTED && said("this build has no CUDA kernels"));
  CHECK(rk_softmax(cuda(cell), cuda(cell)) == RK_ERROR_UNSUPPORTED);
  rk_take_error();
  OK(set(&on_host, 3));
  CHECK(first(cell) == 1 && on_host == 3);
}

}  // namespace

#define NAMED(scenario) \
  { #scenario, scenario }

int main(int argc, char **argv) {
  using Scenarios = std::map<std::string, void (*)()>;
  Scenarios scenarios = {
      NAMED(cuda_starts_late),
      NAMED(shared_memory_goes_to_the_gpu),
      NAMED(the_pointer_picks_the_context),
      NAMED(pool_memory_goes_to_the_primary_context),
      NAMED(mixed_places_are_refused),
      NAMED(calls_only_queue_work_on_the_threads_stream),
      NAMED(a_reset_leaves_nothing_stale),
      NAMED(a_tree_survives_a_reset_and_frees_only_its_own_memory),
      NAMED(scratch_is_private_and_returned),
      NAMED(failures_are_reported_and_not_remembered),
      NAMED(a_bad_index_is_reported_once_on_its_device),
      NAMED(randomize_within_one_allocation),
      NAMED(a_stream_of_another_device_is_refused),
      NAMED(scratch_needs_no_memory_pool),
      NAMED(a_pointer_that_no_context_knows_is_the_hosts_if_it_can_be_read),
      NAMED(each_stream_has_its_own_cublas_handle),
      NAMED(kaldis_symbols_use_the_per_thread_stream),
      NAMED(calls_to_the_driver_are_few),
      NAMED(offsets_have_64_bits),
      NAMED(device_calls_do_nothing_at_exit),
      NAMED(the_stub_is_not_taken_for_host_memory),
      NAMED(the_emulator_enforces_the_drivers_limits),
  };
  if (argc == 1) {
    for (const auto &scenario : scenarios) puts(scenario.first.c_str());
    return 0;
  }
  scenarios.merge(Scenarios{NAMED(a_failed_launch), NAMED(a_bad_shape), NAMED(a_reported_status),
                            NAMED(a_host_only_build)});
  scenarios.at(argv[1])();
}
