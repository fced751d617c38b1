// Python keeps /a/b.py as FOLDER/a/b.cpython-312.pyc.
#include "plugins/command/python_cache.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace command {
namespace {

namespace fs = std::filesystem;

// By the time of the last change of status, which a copy that keeps the file's time also moves.
bool is_stale(const fs::path& compiled, const fs::path& source) {
  struct stat of_compiled{};
  struct stat of_source{};
  if (stat(compiled.c_str(), &of_compiled) != 0 || stat(source.c_str(), &of_source) != 0) return true;
  return std::pair(of_source.st_ctim.tv_sec, of_source.st_ctim.tv_nsec) >
         std::pair(of_compiled.st_ctim.tv_sec, of_compiled.st_ctim.tv_nsec);
}

}  // namespace

Words PythonCache::variables(const Recipe& recipe) const {
  const auto forbids = [](const std::string& word) {
    return word == "-B" || word.starts_with("PYTHONDONTWRITEBYTECODE=");
  };
  if (std::ranges::any_of(recipe.run, forbids) || std::ranges::any_of(recipe.variables, forbids)) return {};
  return {"PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX=" + folder_.string()};
}

Paths PythonCache::drop_stale(const Paths& rewritten) const {
  Paths modules;
  if (!fs::exists(folder_)) return modules;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (!entry.is_directory()) modules.insert(entry.path());
  }
  std::erase_if(modules, [&](const fs::path& compiled) {
    const std::string name = compiled.filename();
    const fs::path source_folder = "/" / compiled.parent_path().lexically_relative(folder_);
    const fs::path source = (source_folder / (name.substr(0, name.find('.')) + ".py")).lexically_normal();
    return (rewritten.contains(source) || is_stale(compiled, source)) && fs::remove(compiled);
  });
  return modules;
}

}  // namespace command
