// Turns Ctrl-C and SIGTERM into an exception at the next wait.
#include "harness/client/interrupt.hpp"

#include <csignal>
#include <initializer_list>

namespace tune {
namespace {

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

void throw_if_interrupted() {
  if (interrupted != 0) throw Interrupted();
}

}  // namespace tune
