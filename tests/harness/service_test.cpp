// The worker in this process: the gate and its instances, driven by requests, with a plugin that is only a
// table.
#include "harness/worker/service.hpp"

#include <unistd.h>

#include <numeric>

#include "base/error.hpp"
#include "harness/client/worker.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

// The job is y = 2 x, with x[i] = 1000 * seed + i. The parameter `kind` chooses a fault.
namespace doubling {

constexpr std::size_t usual_count = 64;
constexpr std::size_t awkward_count = 1031;
constexpr std::int32_t x_id = 0;
constexpr std::int32_t y_id = 1;

using Numbers = std::vector<std::int32_t>;

// What the plugin has seen, in all workers of a test.
struct Observed {
  int references = 0;
  int checks = 0;
  std::vector<std::pair<void*, void*>> addresses;  // Of x and y, in each launch.
  std::vector<std::uint64_t> memory_limits;        // In each open.
  Numbers kept_answer;
  bool check_is_blind = false;
};
Observed observed;

std::span<std::int32_t> buffer(tune_host* host, std::int32_t id) {
  tune_view view{.size = sizeof view};
  host->view(host, id, &view);
  return {static_cast<std::int32_t*>(view.data), view.count};
}

std::int32_t open(tune_host* host, void** problem) {
  auto* x = new Numbers(host->purpose(host) == TUNE_FOR_AWKWARD_SIZE ? awkward_count : usual_count);
  std::iota(x->begin(), x->end(), static_cast<std::int32_t>(1000 * host->seed(host)));
  *problem = x;
  observed.memory_limits.push_back(host->memory_limit(host));
  const tune_variant variant{.size = sizeof variant, .backend = "cpu", .name = "doubling"};
  host->add_variant(host, &variant);
  const tune_buffer input{.size = sizeof input,
                          .name = "x",
                          .element = TUNE_I32,
                          .access = TUNE_IN,
                          .count = x->size(),
                          .initial = x->data()};
  const tune_buffer output{
      .size = sizeof output, .name = "y", .element = TUNE_I32, .access = TUNE_OUT, .count = x->size()};
  host->add_buffer(host, &input);
  host->add_buffer(host, &output);
  return TUNE_OK;
}

std::int32_t reference(tune_host* host, void* problem) {
  ++observed.references;
  Numbers expected = *static_cast<const Numbers*>(problem);
  for (std::int32_t& value : expected) value *= 2;
  host->store_reference(host, expected.data(), expected.size() * sizeof(std::int32_t));
  return TUNE_OK;
}

std::int32_t launch(tune_host* host, void* /*prepared*/) {
  tune_value value{};
  host->parameter(host, "kind", &value);
  const std::string_view kind = value.text;
  const std::span x = buffer(host, x_id);
  const std::span y = buffer(host, y_id);
  observed.addresses.emplace_back(x.data(), y.data());
  if (kind == "writes_nothing") return TUNE_OK;
  if (kind == "keeps_its_answer" && !observed.kept_answer.empty()) {
    std::ranges::copy(observed.kept_answer, y.begin());
    return TUNE_OK;
  }
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
  if (kind == "keeps_its_answer") observed.kept_answer.assign(y.begin(), y.end());
  if (kind == "off_by_one") ++y.back();
  if (kind == "past_end") *(y.data() + y.size()) = 42;
  if (kind == "overwrites_input") x[5] = 42;
  return TUNE_OK;
}

std::int32_t check(tune_host* host, void* /*problem*/) {
  ++observed.checks;
  std::size_t bytes = 0;
  const auto* expected = static_cast<const std::int32_t*>(host->load_reference(host, &bytes));
  const bool is_right =
      std::ranges::equal(buffer(host, y_id), std::span(expected, bytes / sizeof(std::int32_t)));
  if (is_right || observed.check_is_blind) return TUNE_OK;
  return host->fail(host, TUNE_WRONG, "y is not 2 x");
}

tune_plugin table(const std::string& /*path*/) {
  return {.size = sizeof(tune_plugin),
          .abi_version = TUNE_ABI_VERSION,
          .name = "doubling",
          .describe = [](tune_host*) -> std::int32_t { return TUNE_OK; },
          .open = open,
          .reference = reference,
          .prepare = [](tune_host*, void*, std::int32_t, void**) -> std::int32_t { return TUNE_OK; },
          .launch = launch,
          .check = check,
          .close = [](void* problem) { delete static_cast<Numbers*>(problem); }};
}

}  // namespace doubling

constexpr Instance other_values{.seed_offset = 1};
constexpr Instance other_size{.seed_offset = 2, .awkward = 1};

class InProcessWorker {
 public:
  explicit InProcessWorker(const Descriptor& references, ProblemSpec problem = {})
      : problem_(std::move(problem)), service_(references.get(), [](const Reply&) {}, doubling::table) {}

  void open(const Instance& instance) {
    require_done({.action = Action::open, .problem = problem_, .instance = instance});
  }
  void open_with_reference(const Instance& instance) {
    open(instance);
    require_done({.action = Action::reference, .instance = instance});
  }
  Reply verify(const std::string& kind, const Instance& instance = {}, int launches = 1) {
    const Configuration config{.backend = "cpu", .variant = "doubling", .parameters = {{"kind", kind}}};
    return service_.answer(
        {.action = Action::verify, .instance = instance, .config = config, .launches = launches});
  }
  Reply screen_and_test_check(const std::string& kind) {
    const Configuration config{.backend = "cpu", .variant = "doubling", .parameters = {{"kind", kind}}};
    return service_.answer({.action = Action::screen, .config = config, .tests_check = true});
  }
  // "ok", or else why not.
  std::string verdict(const std::string& kind, const Instance& instance = {}, int launches = 1) {
    const Reply reply = verify(kind, instance, launches);
    if (reply.bad_input) return *reply.bad_input;
    if (reply.trial.status == Status::ok) return "ok";
    return fmt::format("{}: {}", name_of(reply.trial.status), reply.trial.reason);
  }

 private:
  void require_done(const Request& request) {
    const Reply reply = service_.answer(request);
    REQUIRE(reply.bad_input.value_or(reply.trial.reason).empty());
  }

  ProblemSpec problem_;
  Service service_;
};

struct InProcessFixture {
  InProcessFixture() { doubling::observed = {}; }
  Descriptor references = make_reference_file();
};

}  // namespace

TEST_CASE_METHOD(InProcessFixture,
                 "in process: the gate names each fault and passes what is sound after it") {
  InProcessWorker worker(references);
  worker.open_with_reference({});
  CHECK_CONTAINS(worker.verdict("writes_nothing"), "wrong: y[0]: got poison");
  CHECK(worker.verdict("off_by_one") == "wrong: y is not 2 x");
  CHECK_CONTAINS(worker.verdict("overwrites_input"), "wrong: x[5]: got 42, expected 5");
  const Reply sound = worker.verify("sound", {}, 3);
  CHECK(sound.trial.status == Status::ok);
  CHECK_FALSE(sound.needs_restart);
  CHECK(sound.trial.samples_ms.at(0).size() == 3);
  CHECK(sound.trial.peak_bytes == 2 * doubling::usual_count * sizeof(std::int32_t));
  const Reply stray = worker.verify("past_end");
  CHECK_CONTAINS(stray.trial.reason, "y[64]: got 42, expected no write");
  CHECK(stray.needs_restart);
}

TEST_CASE_METHOD(InProcessFixture, "in process: a check that accepts anything is reported") {
  doubling::observed.check_is_blind = true;
  InProcessWorker worker(references);
  worker.open_with_reference({});
  CHECK(worker.screen_and_test_check("sound").broken_check);
}

TEST_CASE_METHOD(InProcessFixture, "in process: instances of equal size share their buffers") {
  InProcessWorker worker(references);
  for (const Instance& instance : {Instance{}, other_values, other_size})
    worker.open_with_reference(instance);
  for (const Instance& instance : {Instance{}, other_values, Instance{}, other_values})
    CHECK(worker.verdict("sound", instance) == "ok");
  const auto& addresses = doubling::observed.addresses;
  CHECK(std::ranges::count(addresses, addresses.front()) == 4);
  CHECK(worker.verdict("sound", other_size) == "ok");
  CHECK(worker.verdict("sound") == "ok");
  CHECK_CONTAINS(worker.verdict("overwrites_input", other_values), "x[5]: got 42, expected 1005");
}

TEST_CASE_METHOD(InProcessFixture, "in process: an answer kept from another instance is rejected") {
  InProcessWorker worker(references);
  worker.open_with_reference({});
  worker.open_with_reference(other_values);
  // Before and after the other instance has an output of its own that passed.
  for (int round = 0; round < 2; ++round) {
    CHECK(worker.verdict("keeps_its_answer", {}, 2) == "ok");
    CHECK(worker.verdict("keeps_its_answer", other_values) == "wrong: y is not 2 x");
    CHECK(worker.verdict("sound", other_values) == "ok");
  }
}

TEST_CASE_METHOD(InProcessFixture,
                 "in process: an output that has passed for its instance is not checked again") {
  InProcessWorker worker(references);
  worker.open_with_reference({});
  worker.open_with_reference(other_values);
  for (const Instance& instance : {Instance{}, other_values, Instance{}, other_values})
    REQUIRE(worker.verdict("sound", instance, 5) == "ok");
  CHECK(doubling::observed.checks == 2);
}

TEST_CASE_METHOD(InProcessFixture, "in process: each reference outlives the worker that computed it") {
  for (const Instance& instance : {other_size, Instance{}})
    InProcessWorker(references).open_with_reference(instance);
  InProcessWorker later(references);
  for (const Instance& instance : {Instance{}, other_size}) {
    later.open(instance);
    CHECK(later.verdict("sound", instance) == "ok");
  }
  CHECK(doubling::observed.references == 2);
  CHECK_CONTAINS(later.verdict("sound", other_values), "has not opened");
  later.open(other_values);
  CHECK_CONTAINS(later.verdict("sound", other_values), "none was stored for these inputs");
  InProcessWorker(references).open_with_reference(other_values);
  CHECK(later.verdict("sound", other_values) == "ok");
}

TEST_CASE_METHOD(InProcessFixture, "in process: only the default instance is under the memory limit") {
  InProcessWorker worker(references, {.method = {.max_memory_bytes = 100}, .gpu_memory_bytes = 7000});
  for (const Instance& instance : {Instance{}, other_values, other_size})
    worker.open_with_reference(instance);
  CHECK(doubling::observed.memory_limits == std::vector<std::uint64_t>{100, 7000, 7000});
  CHECK(worker.verdict("sound", other_size) == "ok");
  CHECK(worker.verdict("sound", other_values) == "ok");
  CHECK_CONTAINS(worker.verdict("sound"), "out_of_memory: needs at least 512");
}

TEST_CASE("the reference store keeps an instance's last reference and skips a write that broke off") {
  const Descriptor file = make_reference_file();
  const auto bytes_of = [](const std::string& text) { return std::as_bytes(std::span(text)); };
  const std::string large(10000, 'a');
  ReferenceStore writer(file.get());
  writer.store({}, bytes_of("replaced"));
  CHECK(std::ranges::equal(writer.load({}), bytes_of("replaced")));
  writer.store({}, bytes_of(large));
  CHECK(std::ranges::equal(writer.load({}), bytes_of(large)));
  // Contents without their header, which is written last.
  REQUIRE(pwrite(file.get(), large.data(), large.size(), 4 * sysconf(_SC_PAGESIZE) + 64) > 0);
  writer.store(other_values, {});
  writer.store(other_size, bytes_of("small"));

  ReferenceStore reader(file.get());
  CHECK(std::ranges::equal(reader.load({}), bytes_of(large)));
  CHECK(std::ranges::equal(reader.load(other_size), bytes_of("small")));
  CHECK(reader.load(other_values).empty());
  CHECK(reader.load(other_values).data() != nullptr);
}

}  // namespace tune::test
