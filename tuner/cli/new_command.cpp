// `tune new`: writes a plugin project that builds.
#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"

namespace tune {

int new_command(const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::string given;
  CommandLine line("tune new",
                   "Writes a plugin project with CUDA and Kokkos variants, and a test, into a new folder.");
  line.add_positional("NAME", "The folder; its last name is the plugin's", given, true);
  line.parse(arguments);

  const fs::path folder = (fs::path(given) / "").lexically_normal().parent_path();
  const std::string name = absolute(folder / "").lexically_normal().parent_path().filename();
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || !std::ranges::all_of(name, plain) ||
      std::isalpha(static_cast<unsigned char>(name[0])) == 0)
    throw InputError("'{}' cannot name a plugin: use letters, digits, _ and -, and start with a letter",
                     shorten(name, 80));
  std::error_code error;
  if (exists(folder, error) && !(is_directory(folder, error) && is_empty(folder, error)))
    throw InputError("{} exists and is not an empty folder", folder.string());

  const fs::path prefix = program_folder().parent_path();
  const fs::path model = prefix / "share/truetune/examples/starter";
  const fs::directory_iterator files(model, error);
  if (error) throw InputError("cannot read the starter project in {}: {}", model.string(), error.message());
  for (const fs::directory_entry& file : files) {
    const std::string text = replace_all(read_file(file, 1 << 20), "starter", name);
    write_file_atomically(
        folder / file.path().filename(),
        replace_all(text, "Truetune REQUIRED", "Truetune REQUIRED HINTS [=[" + prefix.string() + "]=]"));
  }
  print_result(
      fmt::format("Wrote {0}. Build and tune it with:\n  cmake -S {0} -B {0}/build && cmake --build "
                  "{0}/build\n  tune --plugin {0}/build/{1}.so\nPut every configuration through the gate "
                  "with:\n  ctest --test-dir {0}/build\n",
                  printable(shell_quote(folder.string())), name));
  return exit_done;
}

}  // namespace tune
