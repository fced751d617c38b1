// Brings the trial's folder back to what the build made.
#include "plugins/command/trial_folder.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// Unlike a file's stamp, it follows no link, has the mode, and does not change with a folder's contents.
std::string entry_stamp(const fs::directory_entry& entry) {
  if (entry.is_symlink()) return "-> " + fs::read_symlink(entry).string();
  const std::string mode = std::to_string(static_cast<int>(entry.status().permissions()));
  return entry.is_directory() ? mode : mode + " " + tune::file_stamp(entry);
}

Stamps entries_of(const fs::path& folder) {
  Stamps entries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    entries[entry.path()] = entry_stamp(entry);
  return entries;
}

}  // namespace

void TrialFolder::make_empty() {
  fs::remove_all(path_);
  fs::create_directories(path_);
  products_.clear();
  copies_.clear();
}

void TrialFolder::reset_to(const fs::path& products) {
  if (products != products_ || !fs::is_directory(path_)) make_empty();
  products_ = products;
  const Stamps found = entries_of(path_);
  if (found == copies_ && (!found.empty() || products.empty())) return;
  for (const auto& [path, stamp] : found) {
    if (!copies_.contains(path) || copies_.at(path) != stamp) fs::remove_all(path);
  }
  if (products.empty()) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(products)) {
    const fs::path target = path_ / entry.path().lexically_relative(products);
    if (fs::exists(fs::symlink_status(target))) continue;
    if (entry.is_symlink()) {
      fs::copy_symlink(entry, target);
    } else if (entry.is_directory()) {
      fs::create_directory(target);
    } else if (entry.is_regular_file()) {
      fs::copy_file(entry, target);
      fs::last_write_time(target, entry.last_write_time());
    }
  }
  copies_ = entries_of(path_);
}

Paths TrialFolder::written() const {
  Paths files;
  for (const auto& [path, stamp] : entries_of(path_)) {
    if (fs::is_regular_file(path) && (!copies_.contains(path) || copies_.at(path) != stamp))
      files.insert(path);
  }
  return files;
}

}  // namespace command
