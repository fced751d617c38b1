// A direct convolution: a SIDE x SIDE filter, not mirrored, over an image that has a border of SIDE - 1.
//
//   BLOCK_X, BLOCK_Y  The block's threads.
//   ROWS              The output pixels of a thread.
//   STAGED            Whether the block first copies its input to shared memory.
//
// Work: a block owns BLOCK_X x (BLOCK_Y * ROWS) output pixels. A thread owns ROWS consecutive pixels of one
// column, and uses each input pixel that it reads for all of them that it touches.
// Memory: both images are row-major, and the input is SIDE - 1 wider and higher. Reads past its edge are
// clamped; they feed only pixels that are not stored. The filter is in constant memory, since all threads
// read the same weight at once.
// Synchronisation: the staged tile is written once, so one barrier before it is read is enough.

__constant__ float weights[SIDE * SIDE];

__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    convolve(float* __restrict__ out, const float* __restrict__ in, int width, int height) {
  const int pitch = width + SIDE - 1;
  const int left = blockIdx.x * BLOCK_X;
  const int top = blockIdx.y * BLOCK_Y * ROWS;
  const auto pixel = [&](int y, int x) {
    return in[size_t(min(top + y, height + SIDE - 2)) * pitch + min(left + x, pitch - 1)];
  };
#if STAGED
  __shared__ float tile[BLOCK_Y * ROWS + SIDE - 1][BLOCK_X + SIDE - 1];
  for (int y = threadIdx.y; y < BLOCK_Y * ROWS + SIDE - 1; y += BLOCK_Y) {
    for (int x = threadIdx.x; x < BLOCK_X + SIDE - 1; x += BLOCK_X) tile[y][x] = pixel(y, x);
  }
  __syncthreads();
  const auto read = [&](int y, int x) { return tile[y][x]; };
#else
  const auto read = pixel;
#endif
  float sums[ROWS] = {};
#pragma unroll
  for (int y = 0; y < ROWS + SIDE - 1; ++y) {
#pragma unroll
    for (int x = 0; x < SIDE; ++x) {
      const float value = read(threadIdx.y * ROWS + y, threadIdx.x + x);
#pragma unroll
      for (int row = 0; row < ROWS; ++row) {
        if (y >= row && y - row < SIDE) sums[row] += value * weights[(y - row) * SIDE + x];
      }
    }
  }
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y * ROWS + row;
    if (x < width && y < height) out[size_t(y) * width + x] = sums[row];
  }
}
