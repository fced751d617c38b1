// tune-worker: loads one plugin and serves the tune process that started it.
#include <cstdio>
#include <string_view>

#include "harness/worker/serving.hpp"

int main(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != "--serve") {
    std::fputs("tune-worker is started by tune; run tune --help\n", stderr);
    return 2;
  }
  tune::serve_client();
}
