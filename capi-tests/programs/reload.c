/* Loads the library named by the argument, works on its threads, and closes it, again and again. */

#include <dlfcn.h>
#include <rekern/rekern.h>

enum { CELLS = 1 << 20 };
static float cells[CELLS];

int main(int argc, char **argv) {
  for (int round = 1; round <= 20; round++) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    rk_status (*fill)(rk_matrix, double) = 0;
    if (!library) return 1;
    *(void **)&fill = dlsym(library, "rk_fill");
    if (fill(rk_f32(cells, 1, CELLS), round) != RK_OK || cells[CELLS - 1] != (float)round) return 2;
    if (dlclose(library) != 0) return 3;
  }
  return 0;
}
