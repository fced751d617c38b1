// Checks what a plugin declares through the ABI.
#include "harness/worker/abi/declared.hpp"

#include <cmath>
#include <set>

#include "base/error.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {
namespace {

constexpr std::size_t max_parameter_values = 60000;
constexpr std::size_t max_elements = std::size_t{1} << 48;

void require(bool holds, std::string_view what, std::string_view name, std::string_view rule) {
  if (!holds) throw InputError("the plugin's {} '{}' {}", what, name, rule);
}

// Names appear in expressions and as keys.
template <class Items>
std::string new_name(const char* text, std::string_view what, const Items& taken) {
  std::string name = text_of(text);
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  require(!name.empty() && std::ranges::all_of(name, is_word) && (name[0] < '0' || name[0] > '9'), what, name,
          "must be made of letters, digits and underscores, and not start with a digit");
  require(name != "backend" && name != "variant", what, name, "has a reserved name");
  require(std::ranges::none_of(taken, [&](const auto& item) { return item.name == name; }), what, name,
          "is declared twice");
  return name;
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
  Setting setting{
      new_name(given.name, "setting", settings), text_of(given.help), from_abi(given.fallback),
      given.fallback.kind == TUNE_PATH,          std::nullopt,        given.fallback.kind == TUNE_JSON};
  if (given.minimum < given.maximum) setting.range = {given.minimum, given.maximum};
  settings.push_back(std::move(setting));
}

void add_variant(std::vector<VariantInfo>& variants, const tune_variant* raw) {
  const tune_variant given = copy_known(raw);
  const VariantInfo variant{text_of(given.backend),
                            text_of(given.name),
                            {},
                            {},
                            (given.flags & TUNE_REFERENCE_ONLY) != 0,
                            (given.flags & TUNE_OWN_CLOCK) != 0};
  require(!variant.name.empty(), "variant", "", "needs a name");
  require(variant.backend == "cuda" || variant.backend == "cpu" || variant.backend == "external", "variant",
          variant.name, "must have the backend cuda, cpu or external");
  const auto same = [&](const VariantInfo& other) {
    return other.backend == variant.backend && other.name == variant.name;
  };
  require(std::ranges::none_of(variants, same), "variant", variant.name, "is declared twice");
  variants.push_back(variant);
}

void add_parameter(VariantInfo& variant, const tune_parameter* raw) {
  const tune_parameter given = copy_known(raw);
  Parameter parameter{new_name(given.name, "parameter", variant.parameters),
                      {},
                      text_of(given.condition),
                      (given.flags & TUNE_PER_PROCESS) != 0};
  require(given.values != nullptr && given.count > 0 && given.count <= max_parameter_values, "parameter",
          parameter.name, fmt::format("must have from 1 to {} values", max_parameter_values));
  std::set<Value> seen;
  for (const tune_value& raw_value : std::span(given.values, given.count)) {
    const Value value = from_abi(raw_value);
    require(raw_value.kind == given.values->kind, "parameter", parameter.name, "mixes types");
    if (seen.insert(value).second) parameter.values.push_back(value);
  }
  variant.parameters.push_back(std::move(parameter));
}

BufferSpec buffer_spec(const tune_buffer* raw, bool allocated) {
  const tune_buffer given = copy_known(raw);
  const std::string name = text_of(given.name);
  require(given.element >= TUNE_U8 && given.element <= TUNE_F64 && given.place >= TUNE_DEVICE &&
              given.place <= TUNE_HOST,
          "buffer", name, "has an unknown element type or place");
  require(allocated ? given.access == TUNE_SCRATCH || given.access == TUNE_PERSISTENT
                    : given.access >= TUNE_IN && given.access <= TUNE_IN_OUT,
          "buffer", name, "has an access that this stage cannot ask for");
  if (given.count > max_elements) {
    throw Failure(Status::out_of_memory, fmt::format("{} would have {} elements", name, given.count));
  }
  BufferSpec spec{name,
                  static_cast<tune_element>(given.element),
                  static_cast<tune_access>(given.access),
                  static_cast<tune_place>(given.place),
                  given.count,
                  given.image_width,
                  given.initial,
                  text_of(given.streamed_if)};
  require(spec.streamed_if.empty() ||
              (spec.access == TUNE_IN && spec.place == TUNE_DEVICE && spec.image_width == 0),
          "buffer", name, "can be streamed only if it is an input on the device, and no image");
  require(!spec.is_read() || spec.initial != nullptr || spec.count == 0, "buffer", name,
          "has no initial values");
  require(spec.image_width == 0 ||
              (spec.count > 0 && spec.count % spec.image_width == 0 && !spec.is_result() &&
               spec.place == TUNE_DEVICE && (spec.element == TUNE_U8 || spec.element == TUNE_F32)),
          "image", name, "must be whole rows of bytes or floats, on the device, and no output");
  return spec;
}

tune_value to_abi(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return {TUNE_INTEGER, *integer, 0, nullptr};
  if (const auto* boolean = std::get_if<bool>(&value)) return {TUNE_BOOLEAN, *boolean ? 1 : 0, 0, nullptr};
  if (const auto* real = std::get_if<double>(&value)) return {TUNE_REAL, 0, *real, nullptr};
  return {TUNE_TEXT, 0, 0, std::get<std::string>(value).c_str()};
}

}  // namespace tune
