// Runs with chosen times, for the code that reads them.
#pragma once

#include "results/store/history.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

struct Invented {
  std::string machine = "rig";
  double time_ms = 1;  // Of the winner, block=64. The default, block=32, takes twice as long.
  std::int64_t n = 100;
  int day = 1;
  double scatter = 0.002;  // Between its six processes.
};

Run invent(const Invented& spec);
// cuda/tiled block=<block> rows=<rows>
Configuration tiled(std::int64_t block, std::int64_t rows = 1);
void store(const Sandbox& sandbox, const std::string& name, const Run& run);

// Text that is markup or code in some format.
inline const std::string hostile =
    "=<img src=x>&\"q\" 'a' $(touch pwned) `id` |*b* [l](u) \\input{x} 5% #_~^ é 中";

// A run with `hostile` wherever a user or a plugin can put text.
Run hostile_run(const Invented& spec);

}  // namespace tune::test
