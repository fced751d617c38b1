// libtruetune-worker.so: the worker for a plugin whose code runs in an interpreter, which calls this.
#include "harness/worker/serving.hpp"

// NOLINTNEXTLINE(misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) void tune_worker_serve() {
  tune::serve_client();
}
