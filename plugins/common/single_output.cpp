// Writes a job's one file, or removes the one that an earlier job left.
#include "plugins/common/single_output.hpp"

#include "base/files.hpp"

namespace common {

void write_single_output(tune::Job& job, bool (*is_result)(std::string_view start),
                         const std::function<std::string()>& make) {
  constexpr std::size_t examined_bytes = 4096;
  job.claim_output(job.output());
  try {
    job.write_file(job.output(), make());
  } catch (...) {
    const std::filesystem::path earlier = tune::link_target(job.output());
    std::error_code error;
    if (is_regular_file(earlier, error) && is_result(tune::read_file_part(earlier, 0, examined_bytes))) {
      const char* fate = remove(earlier, error) ? "is removed" : "could not be removed";
      job.note(job.output().string() + " held the result of an earlier job, and " + fate);
    }
    throw;
  }
}

}  // namespace common
