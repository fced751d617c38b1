// Keeps one server for each worker program until tune ends.
#include "harness/client/worker_server.hpp"

#include <fcntl.h>

#include <mutex>
#include <sstream>

#include "base/error.hpp"
#include "base/system.hpp"

namespace tune {
namespace {

struct Server {
  std::unique_ptr<Worker> worker;
  std::optional<Values> preloaded;  // The settings of the last problem.
};

std::mutex servers_mutex;

std::unique_ptr<Worker> inherited_server() {
  std::istringstream words(environment_variable(worker_server_variable));
  pid_t child = 0;
  int channel = -1;
  if (!(words >> child >> channel)) return nullptr;
  unsetenv(worker_server_variable);
  fcntl(channel, F_SETFD, FD_CLOEXEC);
  return std::make_unique<Worker>(child, Descriptor(channel));
}

// Hold the mutex.
Worker& server_for(const ProblemSpec& problem, const std::function<void()>& waiting) {
  static std::map<std::vector<std::string>, Server> servers;
  const std::vector<std::string> command = Worker::command_for(problem);
  Server& server = servers[command];
  if (!server.worker) server = {.worker = inherited_server()};
  if (!server.worker || !server.worker->is_running())
    server = {.worker = std::make_unique<Worker>(make_reference_file(), WorkerEvents{}, command)};
  if (server.preloaded != problem.settings) {
    if (waiting) waiting();
    server.worker->require({.action = Action::preload, .problem = problem});
    server.preloaded = problem.settings;
  }
  return *server.worker;
}

}  // namespace

void start_worker_server(const ProblemSpec& problem, const WorkerEvents& events) {
  if (problem.worker_program.empty()) return;
  const std::scoped_lock lock(servers_mutex);
  server_for(problem, events.waiting);
}

std::unique_ptr<Worker> new_worker(const ProblemSpec& problem, const Descriptor& reference,
                                   const WorkerEvents& events) {
  if (problem.worker_program.empty()) return std::make_unique<Worker>(reference, events);
  const std::scoped_lock lock(servers_mutex);
  std::unique_ptr<Worker> worker = Worker::fork(server_for(problem, nullptr), reference, events);
  if (!worker) throw InputError("{}: no worker could be forked from its server", problem.plugin_path);
  return worker;
}

}  // namespace tune
