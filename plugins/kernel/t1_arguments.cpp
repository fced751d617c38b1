// Gives each field of an argument the meaning that it has in KTT's or Kernel Tuner's loader.
#include "plugins/kernel/t1_arguments.hpp"

#include <algorithm>
#include <cmath>

namespace kernel::t1 {
namespace {

// KTT's threshold where none is given. Its relative comparison also lets any difference up to this pass.
constexpr double ktt_threshold = 1e-4;

struct LanedType {
  std::string element;
  std::int64_t lanes = 1;
};

// In T1, float16 is sixteen floats.
LanedType laned_type(const Json& argument) {
  const std::string name = common::plain_text(needed(argument, "Type"));
  for (const std::string element : {"half", "float", "double"}) {
    for (const int lanes : {2, 4, 8, 16}) {
      if (name == element + std::to_string(lanes)) return {.element = element, .lanes = lanes};
    }
  }
  return {.element = name};
}

std::string fill_type_of(const Json& argument) {
  return one_of(argument, "FillType", {"Constant", "Random", "Generator", "BinaryRaw"});
}

Json fill_of(const Json& argument) {
  const std::string kind = fill_type_of(argument);
  if (kind == "Random") return "random";
  if (kind == "BinaryRaw") return {{"file", needed(argument, "DataSource")}};
  // The brackets keep an expression from being taken for a file's name or for "random".
  if (kind == "Generator") return "(" + common::plain_text(needed(argument, "DataSource")) + ")";
  return "(" + text_of(argument, "FillValue", "0") + ")";
}

// An output has its initial values too, and the kernel may rely on them.
bool is_written(const Json& argument, bool is_constant) {
  const std::string output = text_of(argument, "Output");
  if (output == "1" || output == "true") return true;
  if (is_constant && !argument.contains("AccessType")) return false;
  return one_of(argument, "AccessType", {"ReadWrite", "WriteOnly", "ReadOnly"}) != "ReadOnly";
}

// KTT cuts a file or a generator's output into elements of TypeSize bytes.
void require_type_size(const Json& argument, const std::string& name, const LanedType& type) {
  const Json& given = common::member(argument, "TypeSize");
  const std::int64_t bytes = type.lanes * static_cast<std::int64_t>(element_type(type.element).bytes);
  if (given.is_null() || given == bytes || given == std::to_string(bytes)) return;
  common::reject("the TypeSize of {} is {}, but a {} has {} bytes", name, common::plain_text(given),
                 text_of(argument, "Type"), bytes);
}

}  // namespace

Arguments::Arguments(const Json& kernel, Json parameters, Tool tool, common::Names& unused)
    : parameters_(std::move(parameters)),
      problem_size_(common::member(kernel, "ProblemSize")),
      tool_(tool),
      unused_(unused) {
  for (const Json& argument : needed(kernel, "Arguments")) add_argument(argument);
  for (const Json& reference : common::member(kernel, "ReferenceArguments")) add_reference(reference);
}

void Arguments::add_argument(const Json& given) {
  add_unknown_keys(given,
                   {"Name", "Type", "Size", "TypeSize", "FillType", "FillValue", "DataSource", "RandomSeed",
                    "AccessType", "MemoryType", "MemType", "Output"},
                   unused_);
  const std::string name = text_of(given, "Name", fmt::format("argument{}", table_.size()));
  if (table_.contains(name)) common::reject("two arguments are named {}", name);
  const LanedType type = laned_type(given);
  const std::string memory = one_of(given, "MemoryType", {"Vector", "Scalar", "Symbol"});
  const bool is_scalar = memory == "Scalar";
  if (type.element == "custom" || (is_scalar && type.lanes > 1))
    common::reject("{} is a {} of {}, which is not supported", name, memory, text_of(given, "Type"));
  if (is_scalar && text_of(given, "MemType") == "Constant")
    common::reject("{} is a Scalar in constant memory, which is not supported; make it a Vector of Size 1",
                   name);
  if (is_scalar) {
    table_[name] = {{"type", type.element}, {"value", needed(given, "FillValue")}};
  } else {
    table_[name] = array_of(given, name);
  }
  if (memory != "Symbol") passed_.push_back(name);
}

Json Arguments::array_of(const Json& given, const std::string& name) {
  const LanedType type = laned_type(given);
  const std::string fill_type = fill_type_of(given);
  const bool is_symbol = text_of(given, "MemoryType") == "Symbol";
  const bool is_constant = is_symbol || text_of(given, "MemType") == "Constant";
  const bool written = is_written(given, is_constant);
  if (is_symbol && written)
    common::reject("{} is a Symbol that is written, which cannot be checked; pass it as a Vector", name);
  if (!is_constant && given.contains("MemType")) unused_.insert("MemType");
  if (fill_type == "Generator" || fill_type == "BinaryRaw") require_type_size(given, name, type);
  Json array{{"type", type.element}, {"access", written ? "in_out" : "in"}, {"fill", fill_of(given)}};
  // A file has its own size.
  if (fill_type != "BinaryRaw" || given.contains("Size"))
    array["size"] = fmt::format("{} * {}", type.lanes, size_of(given));
  if (fill_type == "Random") add_random_range(given, name, array);
  if (is_constant) array["symbol"] = name;
  return array;
}

// Kernel Tuner draws from the standard normal distribution, and only reals. KTT draws from [0, FillValue).
void Arguments::add_random_range(const Json& given, const std::string& name, Json& array) {
  Extra& extra = extras_[name];
  const Json& seed = common::member(given, "RandomSeed");
  if (tool_ == Tool::kernel_tuner && element_type(laned_type(given).element).is_real) {
    extra.is_normal = true;
    if (!seed.is_null()) unused_.insert("RandomSeed");
    return;
  }
  const Json& limit = common::member(given, "FillValue");
  if (!limit.is_null()) {
    if (!limit.is_number() || std::abs(limit.get<double>()) > 1e38)
      common::reject("the FillValue of {} must be a number within 1e38", name);
    array["range"] = {0, limit};
  }
  if (seed.is_null()) return;
  if (!seed.is_number_integer() || seed.get<double>() < 0 || seed.get<double>() > INT32_MAX)
    common::reject("the RandomSeed of {} must be a whole number from 0 to {}", name, INT32_MAX);
  extra.seed = seed.get<std::int32_t>();
}

// A parameter's name stands for the list of its values. Kernel Tuner drops a fraction.
std::int64_t Arguments::size_of(const Json& given) const {
  const Json& size = needed(given, "Size");
  if (!size.is_string()) return Formula(common::plain_text(size)).count({}, 1);
  const std::string text = size;
  Json names = parameters_;
  if (!problem_size_.is_null()) names["ProblemSize"] = problem_size_;
  if (problem_size_.is_number() && text.find("ProblemSize[") != std::string::npos)
    names["ProblemSize"] = Json::array({problem_size_});
  return Formula("int(" + text + ")").count(names, 1);
}

void Arguments::add_reference(const Json& given) {
  add_unknown_keys(given,
                   {"Name", "TargetName", "FillType", "FillValue", "DataSource", "ValidationMethod",
                    "ValidationThreshold"},
                   unused_);
  const std::string target = text_of(given, "TargetName");
  if (!table_.contains(target)) common::reject("the reference's TargetName '{}' is no argument", target);
  Json& argument = table_[target];
  if (std::ranges::count(passed_, target) == 0 || argument.contains("value"))
    common::reject("the reference's TargetName '{}' is no Vector", target);
  if (argument.contains("expect")) common::reject("{} has two references", target);
  if (fill_type_of(given) == "Random")
    common::reject("the reference of {} is Random, which is not supported", target);
  argument["access"] = "in_out";
  argument["expect"] = fill_of(given);
  const std::string method =
      one_of(given, "ValidationMethod",
             {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"});
  // KTT wants integers to be equal under every method.
  if (!element_type(argument["type"]).is_real) return;
  const Json threshold = given.value("ValidationThreshold", Json(ktt_threshold));
  if (method == "AbsoluteDifference") {
    argument["summed"] = threshold;
  } else if (method == "SideBySideComparison") {
    argument["tolerance"] = {{"absolute", threshold}};
  } else {
    argument["tolerance"] = {{"relative", threshold}};
    extras_[target].negligible = ktt_threshold;
  }
}

void Arguments::complete(Spec& spec) const {
  for (Argument& argument : spec.arguments) {
    const auto extra = extras_.find(argument.name);
    if (extra == extras_.end()) continue;
    argument.contents.is_normal = extra->second.is_normal;
    argument.contents.seed = extra->second.seed;
    argument.closeness.negligible = extra->second.negligible;
  }
}

}  // namespace kernel::t1
