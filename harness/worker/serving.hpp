// Turns this process into a worker.
#pragma once

namespace tune {

// Serves the client on the channel's descriptor. It never returns: a plugin's destructors and exit handlers
// are not worth a crash or a hang.
[[noreturn]] void serve_client();

}  // namespace tune
