/* The loader asks this module about each library that it is to find. It answers with a stand-in
 * when Kaldi asks for one of NVIDIA's, so that the rest of a job still gets the real ones.
 *
 * It is loaded into every process of a job, in a namespace of its own. It uses no C library, since
 * a second copy of that would double the cost of each start. cmake/Kaldi.cmake defines
 * REKERN_STAND_INS.
 */

#define _GNU_SOURCE
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>

static const char *const stand_ins[] = {REKERN_STAND_INS};

/* What follows `prefix` in `text`, or NULL if that starts otherwise. */
static const char *after(const char *text, const char *prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return NULL;
  }
  return text;
}

static bool has_stand_in(const char *name) {
  for (size_t at = 0; at < sizeof stand_ins / sizeof *stand_ins; ++at) {
    const char *rest = after(name, stand_ins[at]);
    if (rest != NULL && *rest == '\0') return true;
  }
  return false;
}

/* Whether it is or needs one of Kaldi's libraries, or has Kaldi's kernels among its symbols. */
static bool is_kaldi(const struct link_map *module) {
  ElfW(Addr) start = 0;
  size_t size = 0;
  for (const ElfW(Dyn) *entry = module->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  /* The loader relocates the address, unless the section is read-only. */
  if (start < module->l_addr) start += module->l_addr;
  const char *names = (const char *)start;  // NOLINT(performance-no-int-to-ptr)
  for (size_t at = 0; at < size; ++at) {
    if (after(names + at, "libkaldi-") != NULL || after(names + at, "cudaF_") != NULL) return true;
  }
  return false;
}

/* The stand-in of that name beside librekern_kaldi, or NULL if the process does not have that. */
static char *path_of(const char *name, const struct link_map *module) {
  /* The loader holds its lock while it asks, and copies the answer. */
  static char path[PATH_MAX];
  while (module->l_prev != NULL) module = module->l_prev;
  for (; module != NULL; module = module->l_next) {
    size_t folder = 0;
    for (size_t at = 0; module->l_name[at] != '\0' && at < sizeof path; ++at) {
      path[at] = module->l_name[at];
      if (path[at] == '/') folder = at + 1;
    }
    if (after(module->l_name + folder, "librekern_kaldi.so") == NULL) continue;
    char *end = path + folder;
    for (const char *from = "rekern/stand-ins/"; *from != '\0' && end < path + sizeof path;)
      *end++ = *from++;
    for (const char *from = name; *from != '\0' && end < path + sizeof path;) *end++ = *from++;
    if (end == path + sizeof path) return NULL;
    *end = '\0';
    return path;
  }
  return NULL;
}

unsigned int la_version(unsigned int version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* Unless la_objopen changes it, a module's cookie is its link map. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag) {
  const struct link_map *asker =
      (const struct link_map *)*cookie;  // NOLINT(performance-no-int-to-ptr)
  char *path =
      flag == LA_SER_ORIG && has_stand_in(name) && is_kaldi(asker) ? path_of(name, asker) : NULL;
  return path != NULL ? path : (char *)name;
}
