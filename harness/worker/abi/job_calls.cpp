// The calls by which a job runs its parts and writes its files.
#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/host_calls.hpp"

namespace tune {

void add_job_calls(tune_host& table) {
  using enum PluginStage;
  table.begin_part = [](tune_host* self) {
    serve_call(self, "begin_part", {job}, [](Host& host) { host.begin_part(); });
  };
  table.execute_part = [](tune_host* self, void* part) {
    return serve_nesting_call(self, "execute_part", job, [&](Host& host) { host.execute_part(part); });
  };
  table.write_file = [](tune_host* self, const char* path, const void* data, std::size_t bytes) {
    return serve_call(self, "write_file", {job}, [&](Host& host) {
      host.outputs->claim_under(host.output, text_of(path), false);
      host.outputs->write(text_of(path), {static_cast<const char*>(data), bytes});
    });
  };
  table.claim_output = [](tune_host* self, const char* path, std::uint32_t flags) {
    return serve_call(self, "claim_output", {job}, [&](Host& host) {
      host.outputs->claim_under(host.output, text_of(path), (flags & TUNE_MAY_REPLACE) != 0);
      if ((flags & TUNE_MAY_REPLACE) == 0) host.announce_output(text_of(path));
    });
  };
}

}  // namespace tune
