/* A convolutional network that classifies images: convolution, ReLU, max pooling and a linear
 * layer. All of its arithmetic is rekern's. It reads IDX files, which is the format of MNIST.
 *
 * Usage: cnn TRAIN_IMAGES TRAIN_LABELS TEST_IMAGES TEST_LABELS */

#include <rekern/rekern.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { FILTERS = 16, SIDE = 5, BATCH = 32, EPOCHS = 3 };
static const double kRate = 0.02, kMomentum = 0.9;

typedef struct Data {
  rk_matrix images, labels;
  size_t extents[3];
} Data;

typedef struct Parameter {
  rk_matrix value, gradient, velocity;
} Parameter;

static rk_conv_settings conv;
static rk_pool_settings pool;
static Parameter filter, filter_bias, weight, bias;
/* One batch's values at each layer, and their gradients. */
static rk_matrix maps, pooled, scores, losses, guesses, d_maps, d_pooled;

static rk_matrix matrix(size_t rows, size_t cols, uint32_t dtype) {
  return rk_typed(allocate(rows * cols, 4), rows, cols, dtype);
}

static rk_matrix rows_of(rk_matrix all, size_t first, size_t count) {
  return rk_typed((char *)all.data + 4 * first * all.cols, count, all.cols, all.dtype);
}

/* A row of integers for each index of the first axis. */
static rk_matrix read_idx(const char *path, size_t axes, size_t extents[3]) {
  Text file = {NULL, 0};
  append_file(&file, path);
  const size_t header = 4 + 4 * axes;
  const unsigned char *at = file.bytes;
  if (file.size < 4 || at[0] || at[1] || at[2] != 8) fail("%s is not an IDX file of bytes", path);
  if (at[3] != axes) {
    fail("%s has rank %d; expected %s, of rank %zu. Images come before their labels", path, at[3],
         axes == 1 ? "labels" : "images", axes);
  }
  if (file.size < header) fail("%s ends inside its header, after %zu bytes", path, file.size);
  double promised = 1;
  for (size_t axis = 0; at += 4, axis < axes; axis++)
    promised *= (double)(extents[axis] = (size_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3]);
  const size_t cells = file.size - header;
  if (!cells || (double)cells != promised)
    fail("%s has %zu cells; its header promises %.0f", path, cells, promised);
  const rk_matrix values = matrix(extents[0], cells / extents[0], RK_I32);
  for (size_t cell = 0; cell < cells; cell++) ((int32_t *)values.data)[cell] = at[cell];
  free(file.bytes);
  return values;
}

static Data read_data(const char *images, const char *labels) {
  Data data;
  const rk_matrix pixels = read_idx(images, 3, data.extents);
  data.labels = read_idx(labels, 1, data.extents);
  if (pixels.rows != data.labels.rows)
    fail("%s has %zu images, but %s has %zu labels", images, pixels.rows, labels, data.labels.rows);
  data.images = matrix(pixels.rows, pixels.cols, RK_F32);
  require(rk_copy(data.images, pixels));
  require(rk_affine(data.images, data.images, 1.0 / 255, 0));
  free(pixels.data);
  return data;
}

static size_t count_classes(rk_matrix labels) {
  float top = 0;
  const rk_matrix row = matrix(1, labels.rows, RK_F32);
  require(rk_copy(row, rk_i32(labels.data, 1, labels.rows)));
  require(rk_row_max(rk_f32(&top, 1, 1), row));
  free(row.data);
  return (size_t)top + 1;
}

static Parameter parameter(size_t rows, size_t cols, double deviation, uint64_t seed) {
  const Parameter made = {matrix(rows, cols, RK_F32), matrix(rows, cols, RK_F32),
                          matrix(rows, cols, RK_F32)};
  require(rk_normal(made.value, 0, deviation, seed));
  return made;
}

static void make_network(size_t height, size_t width, size_t classes) {
  conv = (rk_conv_settings){
      .size = sizeof conv,
      .filters = FILTERS,
      .input = {.channels = 1, .axes = 2, .extents = {height, width}},
      .window = {.extents = {SIDE, SIDE}, .stride = {1, 1}, .padding = {SIDE / 2, SIDE / 2}}};
  pool = (rk_pool_settings){
      .size = sizeof pool, .mode = RK_POOL_MAX, .window = {.extents = {2, 2}, .stride = {2, 2}}};
  rk_shape out;
  require(rk_conv_shape(&pool.input, &conv));
  require(rk_pool_shape(&out, &pool));
  const size_t cells = FILTERS * height * width,
               features = FILTERS * out.extents[0] * out.extents[1];
  filter = parameter(FILTERS, (size_t)SIDE * SIDE, 0.2, 1),
  filter_bias = parameter(1, FILTERS, 0, 2);
  weight = parameter(classes, features, 0.01, 3), bias = parameter(1, classes, 0, 4);
  maps = matrix(BATCH, cells, RK_F32), d_maps = matrix(BATCH, cells, RK_F32);
  pooled = matrix(BATCH, features, RK_F32), d_pooled = matrix(BATCH, features, RK_F32);
  scores = matrix(BATCH, classes, RK_F32);
  losses = matrix(BATCH, 1, RK_F32), guesses = matrix(BATCH, 1, RK_I32);
}

static void forward(rk_matrix x) {
  maps.rows = pooled.rows = scores.rows = losses.rows = guesses.rows = d_maps.rows = d_pooled.rows =
      x.rows;
  require(rk_conv(maps, x, filter.value, &conv));
  require(rk_bias(maps, maps, filter_bias.value));
  require(rk_relu(maps, maps));
  require(rk_pool(pooled, maps, &pool));
  require(rk_gemm(scores, 1, pooled, RK_NO_TRANS, weight.value, RK_TRANS, 0));
  require(rk_bias(scores, scores, bias.value));
}

static void descend(Parameter p) {
  require(rk_add(p.velocity, 1.0 / BATCH, p.gradient, kMomentum, p.velocity));
  require(rk_add(p.value, -kRate, p.velocity, 1, p.value));
}

/* The scores become their own gradient. */
static void learn(rk_matrix x, rk_matrix labels) {
  require(rk_cross_entropy(losses, scores, scores, labels));
  require(rk_bias_grad(bias.gradient, scores));
  require(rk_gemm(weight.gradient, 1, scores, RK_TRANS, pooled, RK_NO_TRANS, 0));
  require(rk_gemm(d_pooled, 1, scores, RK_NO_TRANS, weight.value, RK_NO_TRANS, 0));
  require(rk_pool_grad(d_maps, maps, d_pooled, &pool));
  require(rk_relu_grad(d_maps, maps, d_maps));
  require(rk_bias_grad(filter_bias.gradient, d_maps));
  require(rk_conv_grad_filter(filter.gradient, x, d_maps, &conv));
  descend(filter), descend(filter_bias), descend(weight), descend(bias);
}

/* Leaves 1 in `losses` for each right guess, and 0 for each wrong one. */
static void grade(rk_matrix labels) {
  float cells[BATCH];
  const rk_matrix truth = rk_f32(cells, labels.rows, 1);
  require(rk_argmax(guesses, scores, rk_none()));
  require(rk_copy(losses, guesses));
  require(rk_copy(truth, labels));
  require(rk_row_close(guesses, losses, truth, 0, 0));
  require(rk_copy(losses, guesses));
}

/* Returns the mean loss while training, and else the share of right guesses. */
static float run_epoch(Data data, int is_training) {
  float mean = 0;
  for (size_t first = 0, all = data.images.rows; first < all; first += BATCH) {
    const size_t count = all - first < BATCH ? all - first : BATCH;
    const rk_matrix x = rows_of(data.images, first, count),
                    labels = rows_of(data.labels, first, count);
    forward(x);
    is_training ? learn(x, labels) : grade(labels);
    require(rk_col_sum(rk_f32(&mean, 1, 1), 1.0 / (double)all, losses, 1));
  }
  return mean;
}

int main(int argc, char **argv) {
  if (argc != 5) fail("usage: cnn TRAIN_IMAGES TRAIN_LABELS TEST_IMAGES TEST_LABELS");
  const Data train = read_data(argv[1], argv[2]), test = read_data(argv[3], argv[4]);
  const size_t height = train.extents[1], width = train.extents[2];
  if (test.extents[1] != height || test.extents[2] != width)
    fail("the test images are %zu x %zu; expected %zu x %zu", test.extents[1], test.extents[2],
         height, width);
  make_network(height, width, count_classes(train.labels));
  for (int epoch = 1; epoch <= EPOCHS; epoch++) {
    const double start = seconds(), loss = run_epoch(train, 1), time = seconds() - start;
    printf("epoch %d: %.2f s, loss %.4f, test accuracy %.1f%%\n", epoch, time, loss,
           100 * run_epoch(test, 0));
  }
  return 0;
}
