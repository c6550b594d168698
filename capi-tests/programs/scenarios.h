// What the programs share whose argument names a scenario, and whose exit status says if it held.
#ifndef CAPI_TESTS_SCENARIOS_H
#define CAPI_TESTS_SCENARIOS_H

#include <dirent.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define EXPECT(holds) \
  if (!(holds)) (std::fprintf(stderr, "line %d: %s\n", __LINE__, #holds), _exit(1))

#define NAMED(scenario) \
  { #scenario, scenario }

inline int run_scenario(int argc, char **argv, const std::map<std::string, void (*)()> &scenarios) {
  EXPECT(argc == 2 && scenarios.count(argv[1]) == 1);
  scenarios.find(argv[1])->second();
  return 0;
}

// The main thread's comes first.
inline std::vector<pid_t> thread_ids() {
  std::vector<pid_t> ids;
  DIR *tasks = opendir("/proc/self/task");
  while (const dirent *task = readdir(tasks)) {
    if (task->d_name[0] != '.') ids.push_back(std::atoi(task->d_name));
  }
  closedir(tasks);
  return ids;
}

#endif
