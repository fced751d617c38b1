// The memory of a call's arguments. Arrays that overlap share one block, which becomes one buffer.
#pragma once

#include <tune/problem.hpp>

#include "plugins/python/elements.hpp"
#include "plugins/python/interpreter.hpp"

namespace python {

enum class Role : std::uint8_t {
  input,
  output,     // Every element is written, whatever it held.
  updated,    // It is written, and what it held may matter.
  workspace,  // It may be written, and is no result.
};

struct Block {
  std::string name;
  Elements values;
  tune_place place = TUNE_DEVICE;
  std::size_t record_bytes = 0;
  Role role = Role::input;
  bool is_fixed = false;  // No family changes it.
  std::shared_ptr<void> memory;

  [[nodiscard]] bool is_result() const { return role == Role::output || role == Role::updated; }
};

// Maps the files that Python has described. Writing to a block leaves its file as it is.
std::vector<Block> map_blocks(const Json& described);
// With memory of their own, of undefined contents.
Block with_new_memory(Block block);
Json addresses_of(const std::vector<Block>& blocks);

tune::Output<std::byte> declare_block(tune::Problem& problem, const Block& block);

}  // namespace python
