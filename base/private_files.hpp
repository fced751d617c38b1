// The folder in which Truetune keeps what only this user may read, and the logs in it.
#pragma once

#include <filesystem>
#include <string_view>

namespace tune {

// `name` under TUNE_STATE_DIR, or else under ~/.local/state/truetune. Where that cannot be written, as on
// some clusters' nodes, it is under /tmp. It exists, and only its owner may enter it. Throws InputError.
std::filesystem::path private_folder(std::string_view name);

// Keeps `text` in a file of its own, and deletes the oldest logs past 1,000 files or 1 GiB. Throws
// InputError.
std::filesystem::path write_private_log(std::string_view text);

}  // namespace tune
