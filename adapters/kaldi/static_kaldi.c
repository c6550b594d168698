/* `rekern-run kaldi-gpu` preloads this. No preloaded library can replace what is linked into a
 * program, so there the mode would do nothing, in silence.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void stop_if_kaldi_is_static(void) {
  Dl_info owner;
  if (!dladdr(dlsym(RTLD_DEFAULT, "cudaF_add_vec_to_rows"), &owner)) return;
  if (strstr(owner.dli_fname, "librekern_kaldi")) return;
  fprintf(stderr,
          "rekern-run: %s has Kaldi's kernels linked statically, so rekern cannot replace them; "
          "expected a Kaldi that was configured with --shared\n",
          program_invocation_name);
  _exit(125);
}
