// tune-worker: loads one plugin and serves the tune process that started it.
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

#include "base/files.hpp"
#include "harness/worker/memory/fence_report.hpp"
#include "harness/worker/service.hpp"

namespace tune {
namespace {

// Whatever ends the client closes its socket. The worker leads a process group, which takes along all
// that the plugin started.
void die_with_client() {
  std::thread([] {
    pollfd channel{channel_descriptor, POLLRDHUP, 0};
    while (poll(&channel, 1, -1) <= 0) {
    }
    kill(0, SIGKILL);
  }).detach();
}

void set_up_process() {
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  fcntl(reference_descriptor, F_SETFD, FD_CLOEXEC);
  // Crashes are expected here, and a core file of each would fill the disk.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // If the host runs out of memory, it should cost a trial rather than the run.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // What a plugin printed last before a crash is often the cause.
  setvbuf(stdout, nullptr, _IOLBF, 0);
  report_fence_faults();
  die_with_client();
}

void send(const Reply& reply) {
  if (!write_all(channel_descriptor, frame(reply))) _exit(1);
}

// `received` holds what has been read beyond the last request.
Request receive(std::string& received) {
  Request request;
  std::array<char, 4096> chunk{};
  while (!take_frame(received, request)) {
    const ssize_t count = read(channel_descriptor, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) _exit(1);
    if (count > 0) received.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return request;
}

// Never returns: a plugin's destructors and exit handlers are not worth a crash or a hang.
[[noreturn]] void serve() {
  Service service(reference_descriptor, send);
  std::string received;
  while (true) {
    const Request request = receive(received);
    if (request.action == Action::quit) _exit(0);
    send(service.answer(request));
  }
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != "--serve") {
    std::fputs("tune-worker is started by tune; run tune --help\n", stderr);
    return 2;
  }
  tune::set_up_process();
  tune::serve();
}
