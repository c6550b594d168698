// cuRAND against the definition of its streams in docs/hostrt.md, which are a stored format.

#include <curand.h>
#include <rekern/rekern.h>

#include <cmath>
#include <limits>

#include "check.h"

namespace {

#define OK(call) CHECK((call) == CURAND_STATUS_SUCCESS)

const uint64_t kSeed = (uint64_t(0x12345678) << 32) + 99;

struct Philox {
  Philox(uint64_t seed, uint64_t counter, uint32_t stream) {
    uint32_t key[] = {uint32_t(seed), uint32_t(seed >> 32)};
    words[0] = uint32_t(counter), words[1] = uint32_t(counter >> 32), words[2] = stream,
    words[3] = 0;
    for (int round = 0; round < 10; ++round, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
      const uint64_t first = words[0] * uint64_t(0xD2511F53),
                     second = words[2] * uint64_t(0xCD9E8D57);
      words[0] = uint32_t(second >> 32) ^ words[1] ^ key[0], words[1] = uint32_t(second);
      words[2] = uint32_t(first >> 32) ^ words[3] ^ key[1], words[3] = uint32_t(first);
    }
  }

  long double Uniform(bool single, size_t k) const {
    if (single) return std::ldexp((words[k] >> 8) + 1.0L, -24);
    return std::ldexp(((uint64_t(words[2 * k]) << 32 | words[2 * k + 1]) >> 11) + 1.0L, -53);
  }

  uint32_t words[4];
};

long double Expected(bool single, bool normal, uint64_t position) {
  const uint64_t each = (single ? 4 : 2) / (normal ? 2 : 1), k = position % each;
  const Philox block(kSeed, position / each, 2 * normal + !single);
  if (!normal) return block.Uniform(single, k);
  const long double angle = 2 * std::acos(-1.0L) * block.Uniform(single, 2 * k + 1);
  return std::sqrt(-2 * std::log(block.Uniform(single, 2 * k))) * std::sin(angle);
}

curandStatus_t Draw(curandGenerator_t generator, bool normal, float *to, size_t len) {
  return normal ? curandGenerateNormal(generator, to, len, 3, 2)
                : curandGenerateUniform(generator, to, len);
}

curandStatus_t Draw(curandGenerator_t generator, bool normal, double *to, size_t len) {
  return normal ? curandGenerateNormalDouble(generator, to, len, 3, 2)
                : curandGenerateUniformDouble(generator, to, len);
}

template <class T>
void TestStream(curandGenerator_t generator, bool normal, uint64_t offset) {
  const size_t len = 200000, first = normal ? 6 : 7;
  std::vector<T> whole(len), pieces(len);
  OK(curandSetPseudoRandomGeneratorSeed(generator, kSeed));
  OK(curandSetGeneratorOffset(generator, offset));
  rk_set_num_threads(3);
  OK(Draw(generator, normal, &whole[0], len));
  long double sum = 0, squares = 0;
  for (size_t i = 0; i < len; ++i) {
    const long double value = Expected(sizeof(T) == 4, normal, offset + i);
    CHECK(normal ? std::fabs(whole[i] - (3 + 2 * value)) < 64 * std::numeric_limits<T>::epsilon()
                 : whole[i] == value);
    sum += value, squares += value * value;
  }
  CHECK(std::fabs(sum / len - (normal ? 0 : 0.5)) < 0.01 &&
        std::fabs(squares / len - (normal ? 1 : 1.0 / 3)) < 0.015);

  OK(curandSetPseudoRandomGeneratorSeed(generator, kSeed));
  rk_set_num_threads(1);
  OK(Draw(generator, normal, &pieces[0], first));
  CHECK(Draw(generator, true, &pieces[0], 3) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  OK(Draw(generator, normal, &pieces[first], len - first));
  CHECK(pieces == whole);
}

void TestAll() {
  curandGenerator_t generator;
  CHECK(curandCreateGenerator(&generator, curandRngType_t(200)) == CURAND_STATUS_TYPE_ERROR);
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  OK(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_DEFAULT));
  OK(curandSetStream(generator, cudaStreamPerThread));
  for (int normal = 0; normal < 2; ++normal) {
    TestStream<float>(generator, normal, (uint64_t(1) << 34) - 1001);
    TestStream<double>(generator, normal, 3);
  }
  CHECK(curandGenerateUniform(generator, NULL, 1) != 0 &&
        curandGenerateUniform(NULL, NULL, 0) == CURAND_STATUS_NOT_INITIALIZED);
  OK(curandDestroyGenerator(generator));
}

}  // namespace

int main() {
  CHECK(Philox(0, 0, 0).words[0] == 0x6627E8D5);
  Harshly(TestAll);
}
