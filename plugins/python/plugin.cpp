// Tunes a Python function. The worker is an interpreter, in which the package's `_worker` modules make and
// call Python's objects. The buffers, families, tolerances and the check are here.
#include <tune/plugin.hpp>

#include "plugins/python/answers.hpp"

namespace python {
namespace {

constexpr std::array keys{
    common::Key{"function", "The function to tune, as module:function"},
    common::Key{"args",
                "A function that makes its arguments, as module:function. It gets the other settings"},
    common::Key{"reference", "A function that gives the right outputs (the default configuration)"},
    common::Key{"outputs", "The arguments that it writes, by position or name"},
    common::Key{"updated", "Outputs whose old values a configuration may rely on"},
    common::Key{"scratch", "Arguments that it may write, and that are no result"},
    common::Key{"fixed", "Arguments that no family of values changes"},
    common::Key{"tolerance", "A relative error, or { relative, absolute } (by the types)"},
    common::Key{"check",
                "A function of the outputs and the right ones, which judges in place of a comparison"},
    common::Key{"awkward", "A list of tables of other settings, at which finalists must pass too"},
    common::Key{"saved", "For the Python package: the call is saved beside the config file"}};

void describe(tune::Settings& settings) {
  common::describe_keys(settings, keys);
  settings.add("candidate", std::filesystem::path(), "For tune check: a file with the class ModelNew");
  settings.add("model", std::filesystem::path(),
               "For tune check: a file with the class Model and its inputs");
}

Json plain_values(Json values) {
  for (const auto& one : values.items()) one.value() = Json(common::without_spelling(one.value()));
  return values;
}

Json request_for(const tune::Stage& stage, const common::Description& description) {
  return {{"folder", description.folder.string()},
          {"keys", description.keys},
          {"constants", plain_values(description.constants)},
          {"workspace", stage.workspace().string()},
          {"device", stage.device()},
          {"compute_capability", stage.compute_capability()}};
}

void preload(const tune::Stage& stage) {
  Object("Server").ask("preload", request_for(stage, common::read_description(stage, keys)));
}

// What the stages of one open problem share.
struct OpenProblem {
  common::Description description;
  Object object{"Problem"};
  std::vector<Block> usual_blocks;
  std::vector<Block> blocks;  // Those, or their family's.
  std::vector<tune::Output<std::byte>> block_buffers;
  std::vector<Result> results;
  std::size_t first_returned = 0;  // Among them.
  // A digest of what the function gets besides the blocks. Null unless outputs are compared with the
  // default's.
  std::optional<std::string> other_inputs;

  [[nodiscard]] Json parameters_of(const tune::ConfiguredStage& stage) const {
    return plain_values(common::values_of(stage, {.parameters = description.parameters}));
  }
};
using SharedProblem = std::shared_ptr<OpenProblem>;

void report_metrics(const tune::Stage& stage, const Json& metrics) {
  for (const auto& metric : metrics.items()) stage.metric(metric.key(), metric.value());
}

tune::Prepared prepare(tune::Trial& setup, const OpenProblem& open) {
  const auto address_of = [&](tune::Output<std::byte> buffer) {
    return reinterpret_cast<std::uintptr_t>(setup[buffer]);
  };
  Json request{{"problem", open.object.ask("number")},
               {"parameters", open.parameters_of(setup)},
               {"stream", reinterpret_cast<std::uintptr_t>(setup.stream())},
               {"addresses", Json::array()},
               {"returned", Json::array()}};
  for (const tune::Output<std::byte> buffer : open.block_buffers)
    request["addresses"].push_back(address_of(buffer));
  for (const Result& result : std::span(open.results).subspan(open.first_returned))
    request["returned"].push_back(address_of(result.buffer));
  const Object prepared("Prepared");
  prepared.ask("prepare", request);
  return {.launch = [prepared](tune::Trial&) { prepared.call("launch"); },
          .reset = [prepared](tune::Trial&) { prepared.call("reset"); },
          .collect =
              [prepared](tune::Trial& trial, bool is_final) {
                prepared.call("collect");
                if (!is_final) return;
                const Json finished = prepared.ask("finish");
                report_metrics(trial, finished.at("metrics"));
                if (const Json& memory = finished.at("memory"); !memory.is_null())
                  trial.report_memory(memory.at("held"), memory.at("peak"));
              }};
}

void declare_variant(tune::Problem& problem, const SharedProblem& open, const Json& described) {
  const std::string backend = described.at("backend");
  tune::Variant& variant = problem.variant(backend.c_str(), "python", TUNE_INTERPRETED);
  if (described.contains("implementations")) {
    // A candidate must not reach the reference, nor slow it.
    variant.parameter("implementation", described["implementations"].get<std::vector<std::string>>(),
                      {.per_process = true});
    open->description.parameters = {{"implementation", described["implementations"]}};
  } else {
    common::declare_parameters(variant, open->description.parameters);
  }
  variant.build([open](const tune::ConfiguredStage& stage) {
    open->object.ask("build",
                     {{"parameters", open->parameters_of(stage)}, {"addresses", addresses_of(open->blocks)}});
  });
  variant.prepare_with_hooks([open](tune::Trial& setup) { return prepare(setup, *open); });
  problem.allow_building_ahead(described.at("builds"));
}

void declare_buffers(tune::Problem& problem, OpenProblem& open, const Json& described) {
  for (const Family family : families_for(open.usual_blocks)) {
    if (problem.family(name_of(family))) open.blocks = in_family(open.usual_blocks, family);
  }
  for (std::size_t i = 0; i < open.blocks.size(); ++i) {
    open.block_buffers.push_back(declare_block(problem, open.blocks[i]));
    if (open.blocks[i].is_result())
      open.results.emplace_back(result_from(described["blocks"][i])).buffer = open.block_buffers.back();
  }
  open.first_returned = open.results.size();
  for (const Json& returned : described.at("returned")) {
    Result& result = open.results.emplace_back(result_from(returned));
    result.buffer = problem.borrowed({.size = sizeof(tune_buffer),
                                      .name = result.name.c_str(),
                                      .element = result.elements.type,
                                      .access = TUNE_OUT,
                                      .place = TUNE_DEVICE,
                                      .count = result.elements.count,
                                      .flags = TUNE_MAY_BE_NON_FINITE | TUNE_COLLECTED});
  }
}

// Python goes step by step, so that a step that runs tuned code gets the deadline of a launch.
std::vector<std::byte> survey(tune::Problem& problem, const OpenProblem& open) {
  const Json request{{"addresses", addresses_of(open.blocks)},
                     {"parameters", open.parameters_of(problem.default_configuration())}};
  while (open.object.ask("survey", request).get<bool>()) problem.renew_deadline();
  return {};
}

std::vector<std::byte> reference(tune::Problem& problem, const OpenProblem& open, bool measures_dependence) {
  ReferenceTask task{.problem = open.object,
                     .blocks = open.blocks,
                     .usual_blocks = problem.in_family() ? &open.usual_blocks : nullptr,
                     .tolerance = common::tolerance_in(common::member(open.description.keys, "tolerance"))};
  if (measures_dependence)
    task.other_blocks = [&] { return map_blocks(open.object.ask("blocks_of_next_seed")); };
  std::vector<std::byte> stored = compute_reference(task);
  if (open.other_inputs && !problem.in_family() && !problem.awkward())
    keep_answers(problem, open.blocks, *open.other_inputs, open.results, stored);
  return stored;
}

void check_in_python(tune::Outputs& outputs, const OpenProblem& open, std::span<const std::byte> stored) {
  Json request{{"got", Json::array()}, {"expected", Json::array()}};
  for (const Result& result : open.results)
    request["got"].push_back(reinterpret_cast<std::uintptr_t>(outputs[result.buffer].data()));
  for (const Expectation& expected : expectations_in(stored, open.results))
    request["expected"].push_back(reinterpret_cast<std::uintptr_t>(expected.elements.data));
  report_metrics(outputs, open.object.ask("check", request));
}

void declare_origin(tune::Problem& problem, const Json& described) {
  for (const Json& file : described.at("source_files")) problem.source_file(file.get<std::string>());
  for (const Json& file : described.at("input_files")) problem.input_file(file.get<std::string>());
  problem.source_digest(described.at("digest"));
  problem.build(described.at("interpreter"), "");
  for (const auto& library : described.at("libraries").items())
    problem.library(library.key(), library.value());
  for (const Json& note : described.at("notes")) problem.note(note);
}

void open(tune::Problem& problem) {
  const auto open = std::make_shared<OpenProblem>(common::read_description(problem, keys));
  const Json& given = open->description.keys;
  const bool has_tolerance = common::tolerance_in(common::member(given, "tolerance")).has_value();
  const bool is_check = !problem.setting<std::filesystem::path>("candidate").empty();
  Json request = request_for(problem, open->description);
  if (is_check || given.contains("args")) {
    request["seed"] = problem.seed();
    request["awkward"] = problem.awkward_size(static_cast<int>(common::member(given, "awkward").size()));
  }
  const Json described = open->object.ask("open", request);
  if (has_tolerance && described.at("has_check"))
    common::reject("a check decides alone, so tolerance would be ignored");
  declare_variant(problem, open, described);
  open->blocks = open->usual_blocks = map_blocks(described.at("blocks"));
  if (problem.for_build()) return;
  declare_origin(problem, described);

  if (const Json& digest = described.at("other_inputs"); !digest.is_null())
    open->other_inputs = digest.get<std::string>();
  const bool needs_survey = described.at("needs_survey");
  if (needs_survey) problem.needs_survey();
  declare_buffers(problem, *open, described);
  const bool measures_dependence = described.at("measures_dependence").get<bool>() && !problem.in_family();
  problem.check(
      [&problem, open, needs_survey, measures_dependence] {
        return needs_survey ? survey(problem, *open) : reference(problem, *open, measures_dependence);
      },
      [open, has_check = described.at("has_check").get<bool>()](tune::Outputs& outputs,
                                                                std::span<const std::byte> stored) {
        if (has_check) {
          check_in_python(outputs, *open, stored);
        } else {
          check_outputs(outputs, open->results, stored);
        }
      });
}

}  // namespace
}  // namespace python

TUNE_PLUGIN(.name = "python",
            .summary = "a Python function, described in a --config file or by the truetune package",
            .describe = python::describe, .open = python::open, .builds = true,
            .worker_program = "worker/python-worker", .preload = python::preload)
