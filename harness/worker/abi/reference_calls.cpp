// The calls by which a plugin makes, stores and loads the current instance's reference.
#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/host_calls.hpp"
#include "harness/worker/abi/library.hpp"

namespace tune {

void add_reference_calls(tune_host& table) {
  using enum PluginStage;
  table.store_reference = [](tune_host* self, const void* data, std::size_t bytes) {
    serve_call(self, "store_reference", {reference}, [&](Host& host) {
      host.references.store(host.instance->id, {static_cast<const std::byte*>(data), bytes});
    });
  };
  table.load_reference = [](tune_host* self, std::size_t* bytes) -> const void* {
    ConstBytes stored;
    serve_call(self, "load_reference", {check},
               [&](Host& host) { stored = host.references.load(host.instance->id); });
    *bytes = stored.size();
    return stored.data();
  };
  table.keep_answer = [](tune_host* self, const tune_answer* raw) {
    serve_call(self, "keep_answer", {reference, check}, [&](Host& host) {
      const tune_answer given = copy_known(raw);
      Answer answer = make_answer(text_of(given.name),
                                  {.exact = {static_cast<const char*>(given.exact), given.exact_bytes},
                                   .values = {given.values, given.count},
                                   .relative = given.relative,
                                   .absolute = given.absolute});
      if (host.instance->declaration.generated) answer.seed = host.seed();
      answer.inputs_hash = text_of(given.inputs);
      host.answers.push_back(std::move(answer));
    });
  };
  table.run_default = [](tune_host* self, std::int32_t variant) {
    return serve_nesting_call(self, "run_default", reference, [&](Host& host) { host.run_default(variant); });
  };
}

}  // namespace tune
