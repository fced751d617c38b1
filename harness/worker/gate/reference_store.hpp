// Keeps a problem's reference in a memory file of the client's, so that it outlives this worker.
#pragma once

#include "harness/worker/backends/backend.hpp"

namespace tune {

void store_reference(ConstBytes bytes);

// Read-only, and mapped until the process ends. Its pointer is never null.
ConstBytes load_reference();

}  // namespace tune
