// Hides variables by changing their first letter in place, which needs nothing to be initialised.
#include "tuner/cli/benchmark_variables.hpp"

#include <unistd.h>

#include <string_view>

namespace tune {
namespace {

constexpr std::string_view visible = "BENCHMARK_";
constexpr std::string_view hidden = "\1ENCHMARK_";

void rename_all(char** environment, std::string_view from, std::string_view to) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    // A loop of our own, since a sanitizer's string functions cannot run yet.
    std::size_t equal = 0;
    while (equal < from.size() && (*entry)[equal] == from[equal]) ++equal;
    if (equal == from.size()) **entry = to.front();
  }
}

void hide(int /*argc*/, char** /*argv*/, char** environment) {
  rename_all(environment, visible, hidden);
}

// A program's .preinit_array runs before the initialisers of its shared libraries.
[[gnu::used, gnu::section(".preinit_array")]] void (*const hide_at_start)(int, char**, char**) = hide;

}  // namespace

void restore_benchmark_variables() {
  rename_all(environ, hidden, visible);
}

}  // namespace tune
