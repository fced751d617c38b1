// Reads T1, the input format that Kernel Tuner and KTT share, by rewording it as a config file's keys.
#include <fmt/ranges.h>

#include <algorithm>

#include "plugins/kernel/spec.hpp"

namespace kernel {
namespace {

using common::member;
using common::plain_text;
using common::reject;

std::string text_of(const Json& table, const char* key, const std::string& fallback = "") {
  return member(table, key).is_null() ? fallback : plain_text(member(table, key));
}

const Json& needed(const Json& table, const char* key) {
  if (member(table, key).is_null()) reject("{} is missing", key);
  return member(table, key);
}

Json parameters_in(const Json& space) {
  Json parameters = Json::object();
  for (const Json& parameter : needed(space, "TuningParameters")) {
    const Json& given = needed(parameter, "Values");
    Json values = given.is_string() ? Formula(given).evaluate(Json::object()) : given;
    if (!values.is_array()) reject("the values of {} are not a list", text_of(parameter, "Name"));
    const auto preferred = std::ranges::find(values, member(parameter, "Default"));
    if (preferred != values.end()) std::iter_swap(values.begin(), preferred);
    parameters[plain_text(needed(parameter, "Name"))] = std::move(values);
  }
  return common::checked_lists(parameters);
}

// Kernel Tuner divides ProblemSize and ignores GlobalSize; KTT takes GlobalSize, which OpenCL counts in
// threads.
std::string grid_along(const Json& kernel, std::size_t axis) {
  const std::string letter(1, "XYZ"[axis]);
  const std::string block = text_of(needed(kernel, "LocalSize"), letter.c_str(), "1");
  const std::vector<std::string> sizes = common::texts_in(member(kernel, "ProblemSize"), "ProblemSize");
  if (sizes.empty()) {
    const std::string global = text_of(needed(kernel, "GlobalSize"), letter.c_str(), "1");
    return text_of(kernel, "GlobalSizeType") == "OpenCL" ? fmt::format("ceil(({}) / ({}))", global, block)
                                                         : global;
  }
  std::vector<std::string> divisors =
      common::texts_in(member(kernel, ("GridDiv" + letter).c_str()), "GridDiv");
  if (divisors.empty()) divisors.push_back(block);
  return axis < sizes.size() ? fmt::format("ceil(({}) / (({})))", sizes[axis], fmt::join(divisors, ") * ("))
                             : "1";
}

Json fill_of(const Json& argument) {
  const std::string kind = text_of(argument, "FillType", "Constant");
  if (kind == "Constant") return text_of(argument, "FillValue", "0");
  if (kind == "Random") return "random";
  if (kind == "Generator") return needed(argument, "DataSource");
  if (kind != "BinaryRaw")
    reject("the FillType {} of {} is not supported; Constant, Random, Generator and BinaryRaw are", kind,
           text_of(argument, "Name"));
  return {{"file", needed(argument, "DataSource")}};
}

// In a size, a parameter's name stands for the list of its values.
Json argument_in(const Json& given, const std::string& name, const Json& size_names) {
  std::string type = plain_text(needed(given, "Type"));
  const std::string memory = text_of(given, "MemoryType", "Vector");
  const std::size_t digits = type.find_first_of("12468");
  const bool vector = digits != std::string::npos && type.find("int") == std::string::npos;
  const std::int64_t lanes = vector ? Formula(type.substr(digits)).count({}, 1) : 1;
  if (vector) type.resize(digits);
  if (type == "custom" || memory == "Local" || (vector && memory == "Scalar"))
    reject("{} is a {} of {}, which is not supported", name, memory, text_of(given, "Type"));
  if (memory == "Scalar") return {{"type", type}, {"value", needed(given, "FillValue")}};
  // An output has its initial values too, and the kernel may rely on them.
  const bool written = text_of(given, "AccessType", "ReadOnly") != "ReadOnly" || member(given, "Output") == 1;
  Json argument{{"type", type},
                {"size", fmt::format("{} * {}", lanes,
                                     Formula(plain_text(needed(given, "Size"))).count(size_names, 1))},
                {"access", written ? "in_out" : "in"},
                {"fill", fill_of(given)}};
  if (memory == "Symbol" || text_of(given, "MemType") == "Constant") argument["symbol"] = name;
  return argument;
}

void add_reference(const Json& reference, Json& arguments) {
  const std::string target = text_of(reference, "TargetName");
  if (!arguments.contains(target)) reject("the reference's TargetName '{}' is no argument", target);
  Json& argument = arguments[target];
  argument["access"] = "in_out";
  argument["expect"] = fill_of(reference);
  const Json& threshold = member(reference, "ValidationThreshold");
  const std::string method = text_of(reference, "ValidationMethod", "SideBySideComparison");
  if (threshold.is_null()) return;
  if (method == "AbsoluteDifference") {
    argument["summed"] = threshold;
  } else {
    argument["tolerance"] = {{method == "SideBySideComparison" ? "absolute" : "relative", threshold}};
  }
}

Spec spec_of(const Json& file, const std::filesystem::path& folder) {
  const Json& space = needed(file, "ConfigurationSpace");
  const Json& kernel = needed(file, "KernelSpecification");
  if (text_of(kernel, "Language") != "CUDA")
    reject("the Language {} is not supported; only CUDA is", text_of(kernel, "Language"));
  common::Description description{folder};
  description.parameters = parameters_in(space);
  Json constants = Json::object();
  if (const Json& size = member(kernel, "ProblemSize"); !size.is_null())
    constants["ProblemSize"] = size.is_array() ? size : Json::array({size});
  Json size_names = description.parameters;
  size_names.update(constants);

  Json call{{"name", needed(kernel, "KernelName")},
            {"shared", text_of(kernel, "SharedMemory", "0")},
            {"arguments", Json::array()}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    call["grid"].push_back(grid_along(kernel, axis));
    call["block"].push_back(text_of(kernel["LocalSize"], std::string(1, "XYZ"[axis]).c_str(), "1"));
  }
  Json arguments = Json::object();
  for (const Json& argument : needed(kernel, "Arguments")) {
    const std::string name = text_of(argument, "Name", fmt::format("argument{}", arguments.size()));
    arguments[name] = argument_in(argument, name, size_names);
    if (text_of(argument, "MemoryType") != "Symbol") call["arguments"].push_back(name);
  }
  for (const Json& reference : member(kernel, "ReferenceArguments")) add_reference(reference, arguments);
  std::vector<std::string> options = common::texts_in(member(kernel, "CompilerOptions"), "CompilerOptions");
  options.emplace_back("-Dkernel_tuner=1");
  description.keys = {{"source", needed(kernel, "KernelFile")},
                      {"kernel", call},
                      {"arguments", arguments},
                      {"options", options}};

  Spec spec = read_spec(description, false);
  spec.description.constants = constants;
  for (const Json& condition : member(space, "Conditions")) {
    const Formula constraint(plain_text(needed(condition, "Expression")));
    spec.constraints.push_back(constraint.text_with(constants));
  }
  return spec;
}

}  // namespace

Spec parse_t1(std::string_view text, const std::filesystem::path& path, std::vector<std::string>& notes) {
  try {
    const auto shallow = [](int depth, Json::parse_event_t, Json&) {
      if (depth > 32) reject("it is nested too deeply");
      return true;
    };
    const Json file = Json::parse(text, shallow);
    for (const char* key : {"Search", "Budget"}) {
      if (file.contains(key))
        notes.push_back(
            fmt::format("the T1 file's {} is not used: --strategy, --budget and --trials decide", key));
    }
    return spec_of(file, path.parent_path());
  } catch (const tune::BadInput& error) {
    reject("{}: {}", path.string(), error.what());
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.<id>] <text>"
    reject("{} is not a T1 file: {}", path.string(), message.substr(message.find(' ') + 1, 200));
  }
}

}  // namespace kernel
