// What a config file says of kernels, their arguments and their reference.
#pragma once

#include "plugins/kernel/elements.hpp"
#include "plugins/kernel/formula.hpp"

namespace kernel {

inline constexpr std::array<common::Key, 10> keys{{
    {"source", "The .cu file"},
    {"kernel", "A table with name, grid and block, or a list of them in the order they run"},
    {"arguments", "A table for each argument, in the kernel's order"},
    {"reference",
     "Kernels, as above, that give the right outputs; without it, the default configuration does"},
    {"include", "Folders of headers"},
    {"options", "For the compiler"},
    {"tolerance", "A relative one, or a table with relative and absolute"},
    {"awkward",
     "A table of other values of the sizes, or a list of such, at which finalists are checked too"},
    {"flops", "The useful work of one launch"},
    {"bytes", "The same in memory traffic"},
}};

enum class Access : std::uint8_t { value, in, out, in_out, scratch };

// Where an array's values come from: a file, an expression of the index i, or random numbers.
struct Contents {
  std::filesystem::path file;  // .npy, or else bare elements.
  std::optional<Formula> formula;
  double low = 0;
  double high = 1;
  bool is_normal = false;            // Random numbers are standard normal, and not uniform from low to high.
  std::optional<std::int32_t> seed;  // T1's RandomSeed, which gives the numbers that KTT draws from it.
  bool has_range = false;            // `low` and `high` were stated, so no family of values may leave them.

  [[nodiscard]] bool random() const { return file.empty() && !formula; }
};

struct Argument {
  std::string name;
  Access access = Access::in;
  const ElementType* type = nullptr;  // Null to take a .npy file's.
  std::optional<Formula> size;        // In elements; the value itself for Access::value.
  Contents contents;
  std::optional<Contents> expected;
  Closeness closeness;
  std::string symbol;  // A __constant__ or __device__ array that it is copied to.
};

struct Call {
  std::string name;  // With placeholders for template arguments.
  std::vector<Formula> grid;
  std::vector<Formula> block;
  std::optional<Formula> shared_bytes;
  std::vector<std::size_t> arguments;
};

struct Program {
  std::filesystem::path source;
  std::vector<Call> calls;
};

struct Spec {
  common::Description description;
  Program tuned;
  std::optional<Program> reference;
  std::vector<Argument> arguments;
  std::vector<std::string> include_folders;
  std::vector<std::string> options;
  std::vector<std::pair<std::string, Formula>>
      macros;                               // Beside the parameters, for a source that names them.
  bool has_constant_unroll_factors = true;  // A parameter named like loop_unroll_factor is no macro.
  std::vector<std::string> constraints;
  common::Names used;  // The constants and parameters that expressions and placeholders name.
};

// How many tables `awkward` has.
int count_awkward_sizes(const common::Description& description);

// `awkward` is the table whose sizes apply, from 1, or 0 for the usual sizes. Throws BadInput.
Spec read_spec(common::Description description, int awkward);

// Reads a T1 file. `notes` gets what it leaves out. Throws BadInput, which names what is not supported.
Spec parse_t1(std::string_view text, const std::filesystem::path& path, std::vector<std::string>& notes);

}  // namespace kernel
