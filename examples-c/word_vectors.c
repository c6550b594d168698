/* Word vectors: the CBOW model of word2vec, with a hierarchical softmax over a Huffman tree.
 *
 * Each thread trains on its own part of the text, and all update the same vectors without locks, as
 * word2vec does. Usage: word_vectors FILE [WORD...] */

#include <math.h>
#include <pthread.h>
#include <rekern/rekern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { WIDTH = 128, WINDOW = 5, MIN_COUNT = 5, EPOCHS = 5, BATCH = 32, RUN = 1024 };
enum { MIN_WORDS = 20, NEIGHBOURS = 8 };
static const double kSample = 1e-3, kFirstRate = 0.025, kLastRate = 1e-4;

typedef struct Word {
  const char *text;
  uint64_t count;
  int id;
} Word;

/* The vocabulary by falling count, and the text as positions in it. */
static Word *words;
static int *corpus;
static size_t word_count, corpus_size, thread_count;
static uint32_t *keep_below;
static float (*vectors)[WIDTH], (*weights)[WIDTH];
static rk_tree *tree;

static int by_falling_count(const void *left, const void *right) {
  const Word *a = left, *b = right;
  return a->count != b->count ? (a->count < b->count ? 1 : -1) : a->id - b->id;
}

/* Numbers the words that `fold_words` made, and drops the rare ones. */
static void read_words(Text text) {
  size_t tokens = 0, distinct = 0, slot_count = 2;
  for (size_t at = 0; at < text.size; at++) tokens += text.bytes[at] && !text.bytes[at + 1];
  while (slot_count < 2 * tokens) slot_count *= 2;
  int *slots = allocate(slot_count, sizeof *slots);
  words = allocate(tokens + 1, sizeof *words);
  corpus = allocate(tokens + 1, sizeof *corpus);
  for (size_t at = 0, token = 0; token < tokens; token++) {
    while (!text.bytes[at]) at++;
    const char *word = (const char *)text.bytes + at;
    size_t slot = 0;
    for (; text.bytes[at]; at++) slot = (slot + text.bytes[at]) * 0x9e3779b1U % slot_count;
    while (slots[slot] && strcmp(words[slots[slot] - 1].text, word) != 0)
      slot = (slot + 1) % slot_count;
    if (!slots[slot])
      words[distinct] = (Word){word, 0, (int)distinct}, slots[slot] = (int)++distinct;
    words[corpus[token] = slots[slot] - 1].count++;
  }
  qsort(words, distinct, sizeof *words, by_falling_count);
  while (word_count < distinct && words[word_count].count >= MIN_COUNT) word_count++;
  int *positions = slots;
  for (size_t at = 0; at < distinct; at++) positions[words[at].id] = (int)at;
  for (size_t token = 0; token < tokens; token++) {
    if ((size_t)positions[corpus[token]] < word_count)
      corpus[corpus_size++] = positions[corpus[token]];
  }
  free(slots);
}

static void make_model(void) {
  uint64_t *counts = allocate(word_count, sizeof *counts), seed = 1;
  keep_below = allocate(word_count, sizeof *keep_below);
  for (size_t word = 0; word < word_count; word++) {
    /* Frequent words are skipped now and then, which brings rarer ones into the window. */
    const double rarity =
        kSample * (double)corpus_size / (double)(counts[word] = words[word].count);
    keep_below[word] = (uint32_t)(fmin(sqrt(rarity) + rarity, 1) * UINT32_MAX);
  }
  require(rk_tree_huffman(&tree, counts, word_count));
  vectors = allocate(word_count, sizeof *vectors);
  weights = allocate(word_count - 1, sizeof *weights);
  randomise(*vectors, word_count * WIDTH, 1.0F / WIDTH, &seed);
  free(counts);
}

static void add(float *restrict to, const float *restrict from, float scale) {
  for (int k = 0; k < WIDTH; k++) to[k] += scale * from[k];
}

/* Predicts run[first] and the words after it, each from the mean of its neighbours. */
static void train_batch(const int *run, int length, int first, double rate, float *cells,
                        uint64_t *seed) {
  const int size = length - first < BATCH ? length - first : BATCH;
  _Alignas(64) float means[BATCH][WIDTH] = {{0}}, errors[BATCH][WIDTH] = {{0}}, losses[BATCH];
  int from[BATCH], to[BATCH];
  for (int i = 0, centre = first; i < size; i++, centre++) {
    const int reach = 1 + (int)(random_bits(seed) % WINDOW);
    from[i] = centre > reach ? centre - reach : 0;
    to[i] = centre + reach < length ? centre + reach : length - 1;
    for (int at = from[i]; at <= to[i]; at++) {
      if (at != centre) add(means[i], vectors[run[at]], 1.0F / (float)(to[i] - from[i]));
    }
  }
  const rk_matrix labels = rk_i32(run + first, size, 1), input = rk_f32(*means, size, WIDTH);
  const rk_matrix weight = rk_f32(*weights, word_count - 1, WIDTH), none = rk_none();
  const rk_matrix saved = rk_f32(cells, size, rk_tree_depth(tree));
  require(rk_hsigmoid_loss(rk_f32(losses, size, 1), saved, tree, labels, input, weight, none));
  require(rk_hsigmoid_grad(rk_f32(*errors, size, WIDTH), weight, none, tree, labels, input, weight,
                           saved, none, -rate));
  for (int i = 0; i < size; i++) {
    for (int at = from[i]; at <= to[i]; at++) {
      if (at != first + i) add(vectors[run[at]], errors[i], 1);
    }
  }
}

static void *train_part(void *index) {
  const size_t part = *(size_t *)index, start = corpus_size * part / thread_count;
  const size_t size = corpus_size * (part + 1) / thread_count - start;
  float *cells = allocate(BATCH * rk_tree_depth(tree), sizeof *cells);
  uint64_t seed = part + 2;
  for (size_t done = 0; done < EPOCHS * size;) {
    int run[RUN], length = 0;
    for (; length < RUN && done < EPOCHS * size; done++) {
      const int word = corpus[start + done % size];
      if ((uint32_t)random_bits(&seed) <= keep_below[word]) run[length++] = word;
    }
    const double rate =
        kFirstRate + (kLastRate - kFirstRate) * (double)done / EPOCHS / (double)size;
    for (int first = 0; first < length; first += BATCH)
      train_batch(run, length, first, rate, cells, &seed);
  }
  free(cells);
  return NULL;
}

static void train(void) {
  pthread_t *threads = allocate(thread_count, sizeof *threads);
  size_t *parts = allocate(thread_count, sizeof *parts);
  const double start = seconds();
  for (size_t part = 0; part < thread_count; part++) {
    parts[part] = part;
    if (pthread_create(&threads[part], NULL, train_part, &parts[part]) != 0)
      fail("cannot start a thread");
  }
  for (size_t part = 0; part < thread_count; part++) pthread_join(threads[part], NULL);
  printf("speed: %.0f words per second on %zu threads\n",
         EPOCHS * (double)corpus_size / (seconds() - start), thread_count);
  free(parts);
  free(threads);
}

/* The vectors must have unit length. */
static void print_neighbours(const char *query) {
  const Text folded = fold_words(query, strlen(query), "a word to look up");
  size_t word = 0;
  while (word < word_count && strcmp(words[word].text, (char *)folded.bytes) != 0) word++;
  free(folded.bytes);
  printf("%s:%s", query, word == word_count ? " too rare in this text" : "");
  float *cosines = allocate(word_count, sizeof *cosines);
  const rk_matrix row = rk_f32(cosines, 1, word_count);
  if (word < word_count) {
    require(rk_gemm(row, 1, rk_f32(vectors[word], 1, WIDTH), RK_NO_TRANS,
                    rk_f32(*vectors, word_count, WIDTH), RK_TRANS, 0));
    for (int64_t nearest = (int64_t)word, shown = 0; shown < NEIGHBOURS; shown++) {
      cosines[nearest] = -INFINITY;
      require(rk_argmax(rk_i64(&nearest, 1, 1), row, rk_none()));
      printf(" %s", words[nearest].text);
    }
  }
  printf("\n");
  free(cosines);
}

int main(int argc, char **argv) {
  if (argc < 2) fail("usage: word_vectors FILE [WORD...]");
  Text text = {NULL, 0};
  append_file(&text, argv[1]);
  read_words(fold_words((char *)text.bytes, text.size, argv[1]));
  free(text.bytes);
  if (word_count < MIN_WORDS) {
    fail("%s has only %zu words that occur %d times; training needs %d", argv[1], word_count,
         MIN_COUNT, MIN_WORDS);
  }
  make_model();
  printf("%zu words, %zu of them distinct; the tree's depth is %zu\n", corpus_size, word_count,
         rk_tree_depth(tree));
  fflush(stdout);
  /* The threads are this program's own, so each call stays on its caller. */
  thread_count = rk_num_threads();
  require(rk_set_num_threads(1));
  train();

  float *norms = allocate(word_count, sizeof *norms);
  const rk_matrix all = rk_f32(*vectors, word_count, WIDTH), lengths = rk_f32(norms, word_count, 1);
  require(rk_row_norm(lengths, all, 2));
  require(rk_div(all, all, lengths));
  for (int i = 2; i < argc; i++) print_neighbours(argv[i]);
  for (size_t i = 1; argc == 2 && i <= 8; i++)
    print_neighbours(words[i * i * word_count / 400 + i].text);
  free(norms);
  rk_tree_free(tree);
  return 0;
}
