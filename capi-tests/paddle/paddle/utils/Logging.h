// A test double for glog's CHECK.
#pragma once

#include <cstdio>
#include <cstdlib>

struct FailedCheck {
  [[noreturn]] ~FailedCheck() { std::abort(); }
  void operator<<(const char *message) { std::fprintf(stderr, "%s\n", message); }
};

#define CHECK(condition) \
  if (!(condition)) FailedCheck()
