#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized): it is not */
  va_end(arguments);
  fputc('\n', stderr);
  exit(1);
}

void require(rk_status status) {
  if (status != RK_OK) fail("%s", rk_last_error());
}

void append_file(Text *text, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) fail("cannot open %s: %s", path, strerror(errno));
  const size_t start = text->size;
  for (size_t room = 1 << 16; !feof(file); room *= 2) {
    unsigned char *grown = realloc(text->bytes, text->size + room + 1);
    if (!grown) fail("%s does not fit in memory", path);
    text->bytes = grown;
    text->size += fread(text->bytes + text->size, 1, room, file);
    text->bytes[text->size] = 0;
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
  }
  fclose(file);
  if (text->size == start) fail("%s is empty", path);
}

void *allocate(size_t count, size_t size) {
  void *memory = NULL;
  if (posix_memalign(&memory, 64, count * size) != 0)
    fail("cannot allocate %zu bytes", count * size);
  return memset(memory, 0, count * size);
}

double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The high half of a 64-bit linear congruential generator, twice. */
uint64_t random_bits(uint64_t *state) {
  const uint64_t first = *state * 6364136223846793005U + 1442695040888963407U;
  *state = first * 6364136223846793005U + 1442695040888963407U;
  return (first & 0xffffffff00000000U) | *state >> 32;
}

void randomise(float *values, size_t count, float limit, uint64_t *state) {
  for (size_t i = 0; i < count; i++)
    values[i] = limit * ((float)(random_bits(state) >> 40) / 0x1p23F - 1);
}
