// Checks what a plugin declares through the ABI.
#include "harness/worker/abi/declared.hpp"

#include <cmath>
#include <set>

#include "base/error.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/gate/failure.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

constexpr std::size_t max_parameter_values = 60000;
constexpr std::size_t max_elements = std::size_t{1} << 48;

void require_declared(bool holds, std::string_view what, std::string_view name, std::string_view rule) {
  if (!holds) throw InputError("the plugin's {} '{}' {}", what, name, rule);
}

// Names appear in expressions and as keys.
template <class Items>
std::string new_name(const char* text, std::string_view what, const Items& taken) {
  std::string name = text_of(text);
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool starts_with_digit = name.find_first_of("0123456789") == 0;
  require_declared(!name.empty() && std::ranges::all_of(name, is_word) && !starts_with_digit, what, name,
                   "must be made of letters, digits and underscores, and not start with a digit");
  require_declared(name != "backend" && name != "variant", what, name, "has a reserved name");
  require_declared(std::ranges::none_of(taken, [&](const auto& item) { return item.name == name; }), what,
                   name, "is declared twice");
  return name;
}

// "a, b or c"
std::string backend_choices() {
  std::string choices;
  for (const BackendTraits& backend : all_backends()) {
    if (!choices.empty()) choices += &backend == &all_backends().back() ? " or " : ", ";
    choices += backend.name;
  }
  return choices;
}

Value from_abi(const tune_value& value) {
  if (value.kind == TUNE_INTEGER) return value.integer;
  if (value.kind == TUNE_BOOLEAN) return value.integer != 0;
  if (value.kind == TUNE_REAL && std::isfinite(value.real)) return value.real;
  if (value.kind == TUNE_TEXT || value.kind == TUNE_PATH || value.kind == TUNE_JSON)
    return text_of(value.text);
  throw InputError("the plugin declares a value that is not finite or of no known kind");
}

}  // namespace

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

void add_setting(std::vector<Setting>& settings, const tune_setting* raw) {
  const tune_setting given = copy_known(raw);
  Setting setting{.name = new_name(given.name, "setting", settings),
                  .help = text_of(given.help),
                  .fallback = from_abi(given.fallback),
                  .is_path = given.fallback.kind == TUNE_PATH,
                  .is_json = given.fallback.kind == TUNE_JSON,
                  .not_inherited = (given.flags & TUNE_NOT_INHERITED) != 0};
  if (given.minimum < given.maximum) setting.range = {given.minimum, given.maximum};
  settings.push_back(std::move(setting));
}

void add_variant(std::vector<VariantInfo>& variants, const tune_variant* raw) {
  const tune_variant given = copy_known(raw);
  const VariantInfo variant{.backend = text_of(given.backend),
                            .name = text_of(given.name),
                            .reference_only = (given.flags & TUNE_REFERENCE_ONLY) != 0,
                            .own_clock = (given.flags & TUNE_OWN_CLOCK) != 0,
                            .finds_parameters = (given.flags & TUNE_FINDS_PARAMETERS) != 0,
                            .is_interpreted = (given.flags & TUNE_INTERPRETED) != 0};
  require_declared(!variant.name.empty(), "variant", "", "needs a name");
  require_declared(!backend_traits(variant.backend).name.empty(), "variant", variant.name,
                   "must have the backend " + backend_choices());
  const auto same = [&](const VariantInfo& other) {
    return other.backend == variant.backend && other.name == variant.name;
  };
  require_declared(std::ranges::none_of(variants, same), "variant", variant.name, "is declared twice");
  variants.push_back(variant);
}

void add_parameter(VariantInfo& variant, const tune_parameter* raw) {
  const tune_parameter given = copy_known(raw);
  Parameter parameter{.name = new_name(given.name, "parameter", variant.parameters),
                      .condition = text_of(given.condition),
                      .per_process = (given.flags & TUNE_PER_PROCESS) != 0};
  require_declared(given.values != nullptr && given.count > 0 && given.count <= max_parameter_values,
                   "parameter", parameter.name,
                   fmt::format("must have from 1 to {} values", max_parameter_values));
  std::set<Value> seen;
  for (const tune_value& raw_value : std::span(given.values, given.count)) {
    const Value value = from_abi(raw_value);
    if (seen.insert(value).second) parameter.values.push_back(value);
  }
  variant.parameters.push_back(std::move(parameter));
}

void add_part(Declaration& declaration, const tune_part* raw) {
  const tune_part given = copy_known(raw);
  const PartInfo part{.name = text_of(given.name),
                      .parameter = text_of(given.parameter),
                      .separator = text_of(given.separator),
                      .details = text_of(given.details),
                      .share = given.share,
                      .time_ms = given.time_ms,
                      .launches = given.launches,
                      .is_searched = (given.flags & TUNE_SEARCH_PART) != 0,
                      .is_searched_alone = (given.flags & TUNE_SEARCH_PART_ALONE) != 0};
  require_declared(declaration.variants.size() == 1, "part", part.name, "needs a problem with one variant");
  const std::vector<Parameter>& parameters = declaration.variants.front().parameters;
  require_declared(
      part.parameter.empty() || std::ranges::count(parameters, part.parameter, &Parameter::name) > 0, "part",
      part.name, "names a parameter that is not declared");
  require_declared(std::ranges::count(declaration.parts, part.name, &PartInfo::name) == 0, "part", part.name,
                   "is declared twice");
  declaration.parts.push_back(part);
}

BufferSpec buffer_spec(const tune_buffer* raw, bool allocated) {
  const tune_buffer given = copy_known(raw);
  const std::string name = text_of(given.name);
  const bool known_element = given.element >= TUNE_U8 && given.element <= TUNE_U64;
  const bool known_place = given.place >= TUNE_DEVICE && given.place <= TUNE_HOST;
  require_declared(known_element && known_place, "buffer", name, "has an unknown element type or place");
  const bool of_configuration = given.access == TUNE_SCRATCH || given.access == TUNE_PERSISTENT;
  const bool of_problem = given.access >= TUNE_IN && given.access <= TUNE_IN_OUT;
  require_declared(allocated ? of_configuration : of_problem, "buffer", name,
                   "has an access that this stage cannot ask for");
  if (given.count > max_elements) {
    throw Failure(Status::out_of_memory, fmt::format("{} would have {} elements", name, given.count));
  }
  BufferSpec spec{.name = name,
                  .element = static_cast<tune_element>(given.element),
                  .access = static_cast<tune_access>(given.access),
                  .place = static_cast<tune_place>(given.place),
                  .count = given.count,
                  .image_width = given.image_width,
                  .record_bytes = given.element == TUNE_U8 ? given.record_bytes : 0,
                  .initial = given.initial,
                  .streamed_if = text_of(given.streamed_if),
                  .flags = given.flags};
  if (!spec.streamed_if.empty()) {
    require_declared(spec.access == TUNE_IN && spec.place == TUNE_DEVICE && spec.image_width == 0, "buffer",
                     name, "can be streamed only if it is an input on the device, and no image");
  }
  if (spec.is_read() && spec.count > 0)
    require_declared(spec.initial != nullptr, "buffer", name, "has no initial values");
  if (spec.image_width > 0) {
    const bool whole_rows = spec.count > 0 && spec.count % spec.image_width == 0;
    const bool of_pixels = spec.element == TUNE_U8 || spec.element == TUNE_F32;
    require_declared(whole_rows && of_pixels && !spec.is_result() && spec.place == TUNE_DEVICE, "image", name,
                     "must be whole rows of bytes or floats, on the device, and no output");
  }
  return spec;
}

tune_value abi_value_of(const Values& values, const char* what, const char* name) {
  const auto found = values.find(std::string_view(name != nullptr ? name : ""));
  if (found == values.end())
    throw InputError("the plugin reads the {} '{}', which is not declared or not active", what,
                     text_of(name));
  const Value& value = found->second;
  const char* spelling = value.spelling().empty() ? nullptr : value.spelling().c_str();
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return {.kind = TUNE_INTEGER, .integer = *integer, .text = spelling};
  if (const auto* boolean = std::get_if<bool>(&value))
    return {.kind = TUNE_BOOLEAN, .integer = *boolean ? 1 : 0};
  if (const auto* real = std::get_if<double>(&value))
    return {.kind = TUNE_REAL, .real = *real, .text = spelling};
  return {.kind = TUNE_TEXT, .text = std::get<std::string>(value).c_str()};
}

}  // namespace tune
