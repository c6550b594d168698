/* Kaldi includes this, and uses it only if USE_NVTX is defined. There is no profiler to tell. */
