// A perceptron with one hidden layer, trained the way CUDA frameworks were written in 2011: C++98,
// a static device object, pitched matrices, legacy cuBLAS and a check after every kernel.
//
// It builds against hostrt or against NVIDIA's toolkit. It exits with 0 if the loss of every step
// agrees with the same training in plain doubles on the host, and if the network learns its task.

#include <cublas.h>
#include <cuda_runtime.h>
#include <rekern/cukernels.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

const int kInputs = 51, kHidden = 70, kClasses = 13, kBunch = 100, kSteps = 60;
const float kRate = 0.5F / kBunch, kMomentum = 0.5F;

#define SAFE_CALL(call) SafeCall(call, #call)
#define LAUNCH(kernel) (kernel, SafeCall(cudaGetLastError(), #kernel))

void SafeCall(int status, const char *call) {
  if (status == 0) status = cudaDeviceSynchronize();
  if (status != 0) {
    std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(static_cast<cudaError_t>(status)));
    std::abort();
  }
}

// Starts before main and stops after it.
struct Device {
  Device() {
    int count = 0;
    SAFE_CALL(cudaGetDeviceCount(&count));
    SAFE_CALL(cudaSetDevice(count - 1));
    SAFE_CALL(cublasInit());
  }
  ~Device() { SAFE_CALL(cublasShutdown()); }
} device;

// A packed row-major matrix on the host.
template <class T>
struct Table {
  Table(int rows, int cols) : rows(rows), cols(cols), cells(static_cast<size_t>(rows) * cols) {}
  T &operator()(int row, int col) { return cells[row * cols + col]; }
  T operator()(int row, int col) const { return cells[row * cols + col]; }

  int rows, cols;
  std::vector<T> cells;
};

// A pitched row-major matrix on the device, which starts as zeros.
template <class T>
class Matrix {
 public:
  Matrix(int rows, int cols) : data(NULL), pitch_(0), width_(cols * sizeof(T)) {
    SAFE_CALL(cudaMallocPitch(&data, &pitch_, width_, rows));
    SAFE_CALL(cudaMemset(data, 0, rows * pitch_));
    dim.rows = rows;
    dim.cols = cols;
    dim.stride = static_cast<int>(pitch_ / sizeof(T));
  }
  ~Matrix() { SAFE_CALL(cudaFree(data)); }

  void Upload(const Table<T> &from) {
    SAFE_CALL(cudaMemcpy2D(data, pitch_, &from.cells[0], width_, width_, dim.rows,
                           cudaMemcpyHostToDevice));
  }
  Table<T> Download() const {
    Table<T> to(dim.rows, dim.cols);
    SAFE_CALL(
        cudaMemcpy2D(&to.cells[0], width_, data, pitch_, width_, dim.rows, cudaMemcpyDeviceToHost));
    return to;
  }
  dim3 grid() const { return dim3((dim.cols + 15) / 16, (dim.rows + 15) / 16); }
  static dim3 block() { return dim3(16, 16); }

  T *data;
  MatrixDim dim;

 private:
  Matrix(const Matrix &);
  void operator=(const Matrix &);

  size_t pitch_, width_;
};

typedef Matrix<float> Floats;

// c = op(a) * op(b) + beta * c. cuBLAS is column-major, so the factors change places.
void Gemm(Floats &c, const Floats &a, char trans_a, const Floats &b, char trans_b, float beta) {
  cublasSgemm(trans_b, trans_a, c.dim.cols, c.dim.rows, trans_a == 'N' ? a.dim.cols : a.dim.rows, 1,
              b.data, b.dim.stride, a.data, a.dim.stride, beta, c.data, c.dim.stride);
  SAFE_CALL(cublasGetError());
}

void AddScaled(Floats &y, float alpha, const Floats &x) {
  LAUNCH(cudaF_add_scaled(y.grid(), y.block(), alpha, x.data, 1, y.data, y.dim));
}

class Layer {
 public:
  explicit Layer(const Table<float> &start)
      : weight(start.rows, start.cols),
        weight_step_(start.rows, start.cols),
        bias_(1, start.cols),
        bias_step_(1, start.cols) {
    weight.Upload(start);
  }

  void Forward(Floats &y, const Floats &x) const {
    LAUNCH(cudaF_add_scaled_row(y.grid(), y.block(), 1, bias_.data, 0, y.data, y.dim));
    Gemm(y, x, 'N', weight, 'N', 1);
  }
  void Update(const Floats &x, const Floats &dy) {
    Gemm(weight_step_, x, 'T', dy, 'N', kMomentum);
    LAUNCH(cudaF_add_col_sum(dy.grid().x, 16, 1, dy.data, kMomentum, bias_step_.data, dy.dim));
    AddScaled(weight, -kRate, weight_step_);
    AddScaled(bias_, -kRate, bias_step_);
  }

  Floats weight;

 private:
  Floats weight_step_, bias_, bias_step_;
};

struct Bunch {
  Bunch() : inputs(kBunch, kInputs), targets(kBunch, kClasses) {}
  Table<float> inputs, targets;
};

struct Score {
  double loss;
  int correct;
};

// The temporaries are allocated for each bunch, as such frameworks did.
Score Train(Layer &first, Layer &second, const Bunch &bunch) {
  Floats x(kBunch, kInputs), h(kBunch, kHidden), dh(kBunch, kHidden);
  Floats y(kBunch, kClasses), targets(kBunch, kClasses), dy(kBunch, kClasses);
  Matrix<int> matches(1, kBunch);
  x.Upload(bunch.inputs);
  targets.Upload(bunch.targets);

  first.Forward(h, x);
  LAUNCH(cudaF_sigmoid(h.grid(), h.block(), h.data, h.data, h.dim));
  second.Forward(dy, h);
  LAUNCH(cudaF_softmax(y.grid().y, 16, y.data, dy.data, y.dim));

  SAFE_CALL(
      cudaMemcpy(dy.data, y.data, sizeof(float) * kBunch * y.dim.stride, cudaMemcpyDeviceToDevice));
  AddScaled(dy, -1, targets);
  Gemm(dh, dy, 'N', second.weight, 'T', 0);
  LAUNCH(cudaF_diff_sigmoid(h.grid(), h.block(), dh.data, dh.data, h.data, h.dim));
  second.Update(h, dy);
  first.Update(x, dh);

  LAUNCH(cudaF_check_class(y.grid().y, 16, y.data, targets.data, matches.data, y.dim));
  LAUNCH(cudaF_log_elem(y.grid(), y.block(), y.data, y.dim));
  LAUNCH(cudaF_mul_elem(y.grid(), y.block(), y.data, targets.data, y.dim));
  const Table<float> log_likelihoods = y.Download();
  const Table<int> matched = matches.Download();
  Score score = {0, 0};
  for (int i = 0; i < kBunch; ++i) {
    for (int j = 0; j < kClasses; ++j) score.loss -= log_likelihoods(i, j) / double(kBunch);
    score.correct += matched(0, i);
  }
  return score;
}

// The same layer in plain loops. Its last row of weights is the bias.
struct PlainLayer {
  explicit PlainLayer(const Table<float> &start)
      : weight(start.rows + 1, start.cols), step(start.rows + 1, start.cols) {
    for (size_t i = 0; i < start.cells.size(); ++i) weight.cells[i] = start.cells[i];
  }

  template <class T>
  Table<double> Forward(const Table<T> &x) const {
    Table<double> y(x.rows, weight.cols);
    for (int i = 0; i < y.rows; ++i)
      for (int j = 0; j < y.cols; ++j)
        for (int k = 0; k <= x.cols; ++k) y(i, j) += (k < x.cols ? x(i, k) : 1) * weight(k, j);
    return y;
  }
  template <class T>
  void Update(const Table<T> &x, const Table<double> &dy) {
    for (int k = 0; k <= x.cols; ++k)
      for (int j = 0; j < dy.cols; ++j) {
        step(k, j) *= kMomentum;
        for (int i = 0; i < x.rows; ++i) step(k, j) += (k < x.cols ? x(i, k) : 1) * dy(i, j);
        weight(k, j) -= kRate * step(k, j);
      }
  }

  Table<double> weight, step;
};

double TrainPlainly(PlainLayer &first, PlainLayer &second, const Bunch &bunch) {
  Table<double> h = first.Forward(bunch.inputs), dh(kBunch, kHidden);
  for (size_t i = 0; i < h.cells.size(); ++i) h.cells[i] = 1 / (1 + std::exp(-h.cells[i]));
  Table<double> dy = second.Forward(h);
  double loss = 0;
  for (int i = 0; i < kBunch; ++i) {
    double total = 0;
    for (int j = 0; j < kClasses; ++j) total += std::exp(dy(i, j));
    for (int j = 0; j < kClasses; ++j) {
      const double probability = std::exp(dy(i, j)) / total;
      loss -= bunch.targets(i, j) * std::log(probability) / kBunch;
      dy(i, j) = probability - bunch.targets(i, j);
      for (int k = 0; k < kHidden; ++k)
        dh(i, k) += dy(i, j) * second.weight(k, j) * h(i, k) * (1 - h(i, k));
    }
  }
  second.Update(h, dy);
  first.Update(bunch.inputs, dh);
  return loss;
}

Table<float> Noise(int rows, int cols, double size) {
  Table<float> noise(rows, cols);
  for (size_t i = 0; i < noise.cells.size(); ++i)
    noise.cells[i] = static_cast<float>(size * (2 * drand48() - 1));
  return noise;
}

// Each sample is the centre of its class, under noise.
Bunch Draw(const Table<float> &centres) {
  Bunch bunch;
  bunch.inputs = Noise(kBunch, kInputs, 1);
  for (int i = 0; i < kBunch; ++i) {
    const int label = static_cast<int>(lrand48() % kClasses);
    bunch.targets(i, label) = 1;
    for (int k = 0; k < kInputs; ++k) bunch.inputs(i, k) += centres(label, k);
  }
  return bunch;
}

}  // namespace

int main() {
  srand48(2011);
  const Table<float> centres = Noise(kClasses, kInputs, 0.6);
  const Table<float> lower = Noise(kInputs, kHidden, 0.2), upper = Noise(kHidden, kClasses, 0.2);
  Layer first(lower), second(upper);
  PlainLayer plain_first(lower), plain_second(upper);
  Score score = {0, 0};
  for (int step = 1; step <= kSteps; ++step) {
    const Bunch bunch = Draw(centres);
    score = Train(first, second, bunch);
    const double expected = TrainPlainly(plain_first, plain_second, bunch);
    if (!(std::fabs(score.loss - expected) <= 1e-4 * expected)) {
      std::fprintf(stderr, "step %d: the loss is %.9g; expected %.9g\n", step, score.loss,
                   expected);
      return 1;
    }
    if (step == 1 || step % 10 == 0)
      std::printf("step %2d: loss %.9g, %d of %d correct\n", step, score.loss, score.correct,
                  kBunch);
  }
  return score.correct >= kBunch * 9 / 10 ? 0 : 1;
}
