// Every kernel, as one module. `src/cuda/plans/` has a file of the same name that launches each
// family.

#include "argmax.cuh"
#include "bitcode.cuh"
#include "columns.cuh"
#include "formulas.cuh"
#include "gather.cuh"
#include "hsigmoid.cuh"
#include "random.cuh"
#include "reduce.cuh"
#include "softmax.cuh"
#include "transpose.cuh"
#include "variance.cuh"
