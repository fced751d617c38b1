// The process around a Service: its socket, its forks and its end.
#include "harness/worker/serving.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

#include "base/files.hpp"
#include "harness/protocol/channel.hpp"
#include "harness/worker/forking.hpp"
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
Request receive(std::string& received, std::vector<Descriptor>& descriptors) {
  Request request;
  while (!take_frame(received, request)) {
    if (!receive_bytes(channel_descriptor, received, descriptors)) _exit(1);
  }
  return request;
}

// The original answers. The copy goes on with the descriptors that came with the request.
void serve_fork(const std::vector<Descriptor>& descriptors, bool is_safe) {
  Reply reply{.is_final = true};
  if (is_safe) reply.forked_pid = fork_orphan();
  if (reply.forked_pid != 0) {
    send(reply);
    return;
  }
  dup3(descriptors.at(0).get(), channel_descriptor, O_CLOEXEC);
  dup2(descriptors.at(1).get(), STDOUT_FILENO);
  dup2(descriptors.at(1).get(), STDERR_FILENO);
  dup3(descriptors.at(2).get(), reference_descriptor, O_CLOEXEC);
  die_with_client();
}

}  // namespace

void serve_client() {
  constexpr std::size_t own_threads = 2;  // This one, and the one that waits for the client's death.
  set_up_process();
  const std::size_t descriptors_at_start = open_descriptors();
  Service service(reference_descriptor, send);
  bool is_server = false;
  std::string received;
  while (true) {
    std::vector<Descriptor> descriptors;
    const Request request = receive(received, descriptors);
    if (request.action == Action::quit) _exit(0);
    if (request.action == Action::fork) {
      serve_fork(descriptors,
                 is_server || is_safe_to_fork(own_threads, descriptors_at_start + descriptors.size()));
    } else {
      is_server = request.action == Action::preload;
      send(service.answer(request));
    }
  }
}

}  // namespace tune
