/* A language model that predicts a byte from the few before it.
 *
 * The hidden layer runs through TNet's cudaF_* symbols. The output layer is a hierarchical softmax
 * made of Paddle's bit-code operations. Usage: next_byte [FILE...] */

#include <glob.h>
#include <math.h>
#include <rekern/cukernels.h>
#include <rekern/rekern.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { CLASSES = 256, DEPTH = 8, CONTEXT = 5, HIDDEN = 256, BATCH = 256 };
enum { BLOCK = 256, HELD_OUT_EVERY = 10, MIN_BYTES = 4096, MAX_EPOCHS = 20, REPORTS = 8 };
static const double kMaxSeconds = 7;
static const float kOutputRate = 0.004F, kHiddenRate = 0.5F, kBiasRate = 0.01F;

static const dim3 kBlock = {16, 16, 1}, kGrid = {HIDDEN / 16, BATCH / 16, 1};
static const MatrixDim kLayer = {BATCH, HIDDEN, HIDDEN}, kRow = {1, HIDDEN, HIDDEN};
static const MatrixDim kPaths = {BATCH, DEPTH, DEPTH};

typedef struct Model {
  /* Parameters. Each place in the context has its own vector for each byte. */
  float embedding[CONTEXT][CLASSES][HIDDEN], hidden_bias[HIDDEN], halves[HIDDEN];
  float weight[CLASSES - 1][HIDDEN], bias[CLASSES];
  /* One batch. */
  int context[CONTEXT][BATCH], label[BATCH];
  float active[BATCH][HIDDEN], centred[BATCH][HIDDEN], error[BATCH][HIDDEN];
  float path[BATCH][DEPTH], chosen[BATCH];
} Model;

static int is_held_out(size_t position) {
  return position / BLOCK % HELD_OUT_EVERY == HELD_OUT_EVERY - 1;
}

static void set_sample(Model *m, int sample, Text text, size_t position) {
  m->label[sample] = text.bytes[position];
  for (size_t back = 0; back < CONTEXT; back++) {
    m->context[back][sample] = position > back ? text.bytes[position - back - 1] : 0;
  }
}

/* Leaves in `path` the logit of each branch on the way to each label. */
static void forward(Model *m) {
  cudaF_add_scaled_row(kGrid, kBlock, 1, m->hidden_bias, 0, *m->active, kLayer);
  for (int back = 0; back < CONTEXT; back++) {
    cudaF_randomize(kGrid, kBlock, *m->centred, *m->embedding[back], m->context[back], kLayer,
                    kLayer);
    cudaF_add_scaled(kGrid, kBlock, 1, *m->centred, 1, *m->active, kLayer);
  }
  cudaF_sigmoid(kGrid, kBlock, *m->active, *m->active, kLayer);
  cudaF_add_scaled(kGrid, kBlock, 1, *m->active, 0, *m->centred, kLayer);
  cudaF_add_scaled_row(kGrid, kBlock, -1, m->halves, 1, *m->centred, kLayer);

  const rk_matrix path = rk_f32(*m->path, BATCH, DEPTH), labels = rk_i32(m->label, BATCH, 1);
  cudaF_set_const(kGrid, kBlock, *m->path, 0, kPaths);
  require(rk_bitcode_add(path, CLASSES, labels, rk_f32(m->bias, 1, CLASSES - 1)));
  require(rk_bitcode_mul(path, CLASSES, labels, rk_f32(*m->weight, CLASSES - 1, HIDDEN),
                         rk_f32(*m->centred, BATCH, HIDDEN)));
}

static void learn(Model *m, float decay) {
  const rk_matrix path = rk_f32(*m->path, BATCH, DEPTH), labels = rk_i32(m->label, BATCH, 1);
  const rk_matrix weight = rk_f32(*m->weight, CLASSES - 1, HIDDEN);
  cudaF_sigmoid(kGrid, kBlock, *m->path, *m->path, kPaths);
  require(rk_bitcode_sub(path, CLASSES, labels));
  cudaF_set_const(kGrid, kBlock, *m->error, 0, kLayer);
  require(
      rk_bitcode_mul_grad_input(rk_f32(*m->error, BATCH, HIDDEN), CLASSES, labels, path, weight));
  cudaF_add_scaled(kGrid, kBlock, -kOutputRate * decay, *m->path, 0, *m->path, kPaths);
  require(rk_bitcode_mul_grad_weight(weight, CLASSES, labels, path,
                                     rk_f32(*m->centred, BATCH, HIDDEN)));
  require(rk_bitcode_add_grad(rk_f32(m->bias, 1, CLASSES - 1), CLASSES, labels, path));

  cudaF_diff_sigmoid(kGrid, kBlock, *m->error, *m->error, *m->active, kLayer);
  cudaF_add_col_sum(HIDDEN / 32, 32, -kBiasRate * decay, *m->error, 1, m->hidden_bias, kLayer);
  for (int back = 0; back < CONTEXT; back++) {
    for (int sample = 0; sample < BATCH; sample++) {
      float *vector = m->embedding[back][m->context[back][sample]];
      cudaF_add_scaled(kGrid, kBlock, -kHiddenRate * decay, m->error[sample], 1, vector, kRow);
    }
  }
}

/* Of a large text, only so many evenly spread held-out blocks are scored. */
static size_t held_out_step(Text text) {
  const size_t period = (size_t)BLOCK * HELD_OUT_EVERY;
  return period * (1 + text.size / period / 100);
}

static double model_bits(Model *m, Text text) {
  double nats = 0, count = 0;
  for (size_t start = (size_t)BLOCK * (HELD_OUT_EVERY - 1); start + BATCH <= text.size;
       start += held_out_step(text)) {
    for (int sample = 0; sample < BATCH; sample++) set_sample(m, sample, text, start + sample);
    forward(m);
    /* -ln P is the sum of ln(1 + e^logit), less the logits of the branches with bit 1. */
    require(rk_bitcode_sum(rk_f32(m->chosen, BATCH, 1), CLASSES, rk_i32(m->label, BATCH, 1),
                           rk_f32(*m->path, BATCH, DEPTH), -1));
    for (int sample = 0; sample < BATCH; sample++, count++) {
      nats += m->chosen[sample];
      for (int step = 0; step < DEPTH; step++) nats += log1p(exp((double)m->path[sample][step]));
    }
  }
  return nats / count / log(2);
}

static double unigram_bits(Text text) {
  double counts[CLASSES] = {0}, total = 0, bits = 0, count = 0;
  for (size_t at = 0; at < text.size; at++) {
    if (!is_held_out(at)) counts[text.bytes[at]]++, total++;
  }
  for (size_t start = (size_t)BLOCK * (HELD_OUT_EVERY - 1); start + BATCH <= text.size;
       start += held_out_step(text)) {
    for (size_t at = start; at < start + BATCH; at++, count++) {
      bits -= log2((counts[text.bytes[at]] + 0.5) / (total + 0.5 * CLASSES));
    }
  }
  return bits / count;
}

static Text read_text(int count, char **paths) {
  Text text = {NULL, 0};
  glob_t own = {0};
  if (count == 0) {
    glob(REPOSITORY "/README.md", 0, NULL, &own);
    glob(REPOSITORY "/docs/*.md", GLOB_APPEND, NULL, &own);
    glob(REPOSITORY "/LICENSE-*", GLOB_APPEND, NULL, &own);
    if (own.gl_pathc == 0) fail("no docs found in %s; name a file to train on", REPOSITORY);
    count = (int)own.gl_pathc, paths = own.gl_pathv;
  }
  for (int i = 0; i < count; i++) append_file(&text, paths[i]);
  if (text.size < MIN_BYTES)
    fail("%s has only %zu bytes; training needs at least %d", count == 1 ? paths[0] : "the input",
         text.size, MIN_BYTES);
  globfree(&own);
  return text;
}

int main(int argc, char **argv) {
  const Text text = read_text(argc - 1, argv + 1);
  printf("rekern %s, %s, %zu threads: training on %zu bytes, a tenth held out\n", rk_version(),
         rk_instruction_set(), rk_num_threads(), text.size);

  Model *m = allocate(1, sizeof *m);
  uint64_t seed = 1;
  randomise(**m->embedding, sizeof m->embedding / sizeof(float), 1, &seed);
  cudaF_set_const(kGrid, kBlock, m->halves, 0.5F, kRow);

  const double start = seconds();
  double trained = 0, progress = 0;
  for (int report = 1; report <= REPORTS; report++) {
    while (progress * REPORTS < report) {
      for (int sample = 0; sample < BATCH;) {
        const size_t position = random_bits(&seed) % text.size;
        if (!is_held_out(position)) set_sample(m, sample++, text, position);
      }
      forward(m);
      learn(m, (float)(1 - progress));
      trained += BATCH;
      progress = fmax(trained / MAX_EPOCHS / (double)text.size, (seconds() - start) / kMaxSeconds);
    }
    printf("  %3d%%  %.3f bits per byte\n", 100 * report / REPORTS, model_bits(m, text));
    fflush(stdout);
  }
  const double speed = trained / (seconds() - start);
  printf("held out: %.3f bits per byte; unigram baseline: %.3f\n", model_bits(m, text),
         unigram_bits(text));
  printf("speed: %.0f bytes per second on %s\n", speed, rk_instruction_set());
  free(m);
  free(text.bytes);
  return 0;
}
