// y = 2.5 x. It compiles and runs so quickly that tuning it shows what a trial costs.

__global__ void scale(float* __restrict__ y, const float* __restrict__ x, int n) {
  int i = blockIdx.x * BLOCK * EACH + threadIdx.x;
#pragma unroll
  for (int k = 0; k < EACH; ++k, i += BLOCK) {
    if (i < n) y[i] = 2.5F * x[i];
  }
}
