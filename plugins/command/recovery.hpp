// Gives the user's files back after a run that was killed along with its guard, as by `docker kill`.
#pragma once

#include <string>

#include "base/files.hpp"
#include "plugins/command/journal.hpp"

namespace command {

using Notify = std::function<void(const std::string&)>;

// Where the journals of the runs in a program's folder are. It outlives TMPDIR.
std::filesystem::path journals_of(const std::filesystem::path& folder);

// Creates the journal if need be, and waits for its lock. Throws tune::InputError.
tune::Descriptor lock_journal(const std::filesystem::path& journal);

// The user may have edited a file since the kill. This keeps a copy of whatever is about to be replaced, for
// good, and says where.
BeforeUndo keeping_copies(Notify notify);

// Undoes the folder's journals that no living process holds.
void recover_files(const std::filesystem::path& folder, const Notify& notify);

}  // namespace command
