// y = 2.5 x. It compiles and runs so quickly that tuning it shows what a trial costs.
//
// A block of BLOCK threads owns BLOCK * EACH consecutive elements. A thread owns EACH of them, BLOCK apart,
// so that a warp always accesses consecutive floats. Threads share nothing, and need no synchronisation.

__global__ void scale(float* __restrict__ y, const float* __restrict__ x, int n) {
  int i = blockIdx.x * BLOCK * EACH + threadIdx.x;
#pragma unroll
  for (int k = 0; k < EACH; ++k, i += BLOCK) {
    if (i < n) y[i] = 2.5F * x[i];
  }
}
