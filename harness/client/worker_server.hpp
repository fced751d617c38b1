// Starts workers. Those of a plugin with a worker program of its own are forked from one server, which has
// loaded the plugin's libraries and has touched no device.
#pragma once

#include "harness/client/worker.hpp"

namespace tune {

// A program that starts tune may hand it a server that is running already, as "PID DESCRIPTOR". That process
// must be tune's child.
inline constexpr const char* worker_server_variable = "TUNE_WORKER_SERVER";

// Starts the server if the problem needs one, so that no worker's cost includes that. Throws InputError.
void start_worker_server(const ProblemSpec& problem, const WorkerEvents& events);

// One that has opened nothing. Several threads may call this. Throws InputError.
std::unique_ptr<Worker> new_worker(const ProblemSpec& problem, const Descriptor& reference,
                                   const WorkerEvents& events);

}  // namespace tune
