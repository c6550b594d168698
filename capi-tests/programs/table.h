// Repeatable operands and their printing, for programs whose output is compared with a recording.
#ifndef CAPI_TESTS_TABLE_H
#define CAPI_TESTS_TABLE_H

#include <cstdio>
#include <vector>

inline unsigned next_word() {
  static unsigned state = 2463534242U;
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

template <typename T>
struct Table : std::vector<T> {
  Table(int count, double low, double high) {
    for (int i = 0; i < count; i++) {
      this->push_back(static_cast<T>(low + (high - low) * (next_word() / 4294967296.0)));
    }
  }

  operator T *() { return &this->front(); }

  // A name that starts with '=' must match the recording to the last bit.
  void print(const char *name) const {
    std::printf("%s/%d", name, static_cast<int>(8 * sizeof(T)));
    for (size_t i = 0; i < this->size(); i++) {
      std::printf(" %.*g", sizeof(T) == 4 ? 10 : 17, static_cast<double>(this->at(i)));
    }
    std::printf("\n");
  }
};

#endif
