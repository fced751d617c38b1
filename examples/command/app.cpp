// Transposes a matrix in tiles, and prints a checksum. It is right only if TILE divides the size.
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#ifndef TILE
#define TILE 16
#endif

int main(int argc, char** argv) {
  constexpr std::size_t size = 2048;
  const std::size_t threads = argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 1;
  std::vector<unsigned> in(size * size);
  std::vector<unsigned> out(size * size);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = i * 2654435761U;
  const auto work = [&](std::size_t first) {
    for (std::size_t top = first * TILE; top + TILE <= size; top += threads * TILE) {
      for (std::size_t left = 0; left + TILE <= size; left += TILE) {
        for (std::size_t i = 0; i < std::size_t{TILE} * TILE; ++i)
          out[(left + i / TILE) * size + top + i % TILE] = in[(top + i % TILE) * size + left + i / TILE];
      }
    }
  };
  std::vector<std::thread> pool(threads);
  for (std::size_t i = 0; i < threads; ++i) pool[i] = std::thread(work, i);
  for (std::thread& thread : pool) thread.join();
  unsigned long long checksum = 0;
  for (const unsigned value : out) checksum = 31 * checksum + value;
  std::printf("checksum %llu\n", checksum);
}
