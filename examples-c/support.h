/* What the trainers share. Each function that can fail prints why and exits. */
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <rekern/rekern.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes, with a 0 after the last. */
typedef struct Text {
  unsigned char *bytes;
  size_t size;
} Text;

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
void require(rk_status status);
void append_file(Text *text, const char *path);
/* Reads UTF-8, and gives it in lower case with a 0 for each character outside a word. */
Text fold_words(const char *bytes, size_t size, const char *name);

/* Zeroed memory that starts on a cache line. */
void *allocate(size_t count, size_t size);
double seconds(void);

uint64_t random_bits(uint64_t *state);
/* Uniform values between -limit and limit. */
void randomise(float *values, size_t count, float limit, uint64_t *state);

#endif
