/* A stand-in for one of NVIDIA's libraries: see cmake/Kaldi.cmake. It holds only the calls that
 * some of Kaldi's libraries must find when they are loaded, and that hostrt does not have.
 */

#include <stdio.h>
#include <stdlib.h>

#define STOPS(call)                                                                      \
  void call(void) {                                                                      \
    fputs("rekern: the program called " #call ", which rekern does not have\n", stderr); \
    abort();                                                                             \
  }

#ifdef REKERN_STANDS_IN_FOR_cudart
int cudaProfilerStop(void) { return 0; }
#endif

#ifdef REKERN_STANDS_IN_FOR_nvToolsExt
int nvtxRangePushA(void) { return 0; }
int nvtxRangePop(void) { return 0; }
#endif

#ifdef REKERN_STANDS_IN_FOR_cuda
/* Only a copy of NVIDIA's runtime asks the driver this. It then finds no device. */
int cuDriverGetVersion(int *version) {
  fputs(
      "rekern: this Kaldi has NVIDIA's runtime linked statically, so rekern cannot stand in for "
      "it; expected a build that loads libcudart.so.12\n",
      stderr);
  return *version = 0;
}
#endif

#ifdef REKERN_STANDS_IN_FOR_cufft
/* A plan computes nothing, so the program goes on to the first thing that would. */
int cufftPlanMany(int *plan) { return *plan = 0; }
int cufftSetStream(void) { return 0; }
int cufftDestroy(void) { return 0; }
STOPS(cufftExecR2C)
#endif

#ifdef REKERN_STANDS_IN_FOR_cusolver
STOPS(cusolverDnSpotrf)
STOPS(cusolverDnSpotrf_bufferSize)
STOPS(cusolverDnSpotrfBatched)
STOPS(cusolverDnSpotrs)
STOPS(cusolverDnSpotrsBatched)
#endif
