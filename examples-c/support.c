#include "support.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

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
  if (text->bytes[start] == 0x1f && text->bytes[start + 1] == 0x8b)
    fail("%s is compressed with gzip; unpack it with gunzip", path);
}

Text fold_words(const char *bytes, size_t size, const char *name) {
  if (!setlocale(LC_CTYPE, "C.UTF-8") && !setlocale(LC_CTYPE, "en_US.UTF-8"))
    fail("cannot read UTF-8: the locales C.UTF-8 and en_US.UTF-8 are both missing");
  /* A letter's lower case can take one byte more. */
  Text folded = {allocate(size + size / 2 + MB_LEN_MAX, 1), 0};
  const wctype_t accent = wctype("combining");
  mbstate_t reading = {0}, writing = {0};
  for (size_t at = 0, length = 0; at < size; at += length) {
    wchar_t character = 0;
    length = mbrtowc(&character, bytes + at, size - at, &reading);
    /* UTF-16 without its mark is valid UTF-8, but full of zeros. */
    if (length == 0 || length > size - at) {
      fail("%s is not UTF-8 text: byte %zu is 0x%02x; save it as UTF-8", name, at + 1,
           (unsigned char)bytes[at]);
    }
    const wint_t lower =
        iswalnum(character) || iswctype(character, accent) ? towlower(character) : 0;
    folded.size += wcrtomb((char *)folded.bytes + folded.size, (wchar_t)lower, &writing);
  }
  return folded;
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
