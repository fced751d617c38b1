// Reads and checks a spec.
#include "plugins/kernel/spec.hpp"

#include <algorithm>
#include <map>

namespace kernel {
namespace {

using common::member;
using common::plain_text;
using common::reject;

constexpr std::size_t max_awkward_tables = 8;

Json awkward_tables(const common::Description& description) {
  const Json& given = member(description.keys, "awkward");
  if (given.is_null()) return Json::array();
  return given.is_array() ? given : Json::array({given});
}

class SpecReader {
 public:
  explicit SpecReader(common::Description description) : spec_{std::move(description)} {}

  Spec read(int awkward) && {
    const Json& given = spec_.description.keys;
    for (const char* key : {"source", "kernel", "arguments"}) {
      if (!given.contains(key))
        reject("the kernel plugin needs a --config file with {} under [problem]", key);
    }
    read_awkward(awkward);
    if (!given["arguments"].is_object()) reject("arguments must be a table: [problem.arguments]");
    for (const auto& item : given["arguments"].items())
      spec_.arguments.push_back(argument(item.key(), item.value()));
    if (std::ranges::none_of(spec_.arguments, [](const Argument& one) {
          return one.access == Access::out || one.access == Access::in_out;
        }))
      reject(R"(no argument has access = "out" or "in_out", so nothing could be checked)");
    spec_.tuned = program(given["kernel"], "kernel");
    if (given.contains("reference") && given["reference"] != "default")
      spec_.reference = program(given["reference"], "reference");
    for (const std::string& folder : common::texts_in(member(given, "include"), "include"))
      spec_.include_folders.push_back(path(folder));
    spec_.options = common::texts_in(member(given, "options"), "options");
    for (const std::string& option : spec_.options)
      common::expand(option, default_values(spec_.description), &spec_.used);
    for (const char* key : {"flops", "bytes"}) expression(member(given, key));
    require_used(spec_.description, spec_.used, keys);
    return std::move(spec_);
  }

 private:
  std::optional<Formula> expression(const Json& given) {
    if (given.is_null()) return std::nullopt;
    Formula parsed(plain_text(given));
    parsed.add_names(spec_.used);
    return parsed;
  }

  std::filesystem::path path(const Json& given) {
    return (spec_.description.folder /
            common::expand(plain_text(given), spec_.description.constants, &spec_.used))
        .lexically_normal();
  }

  // Every table is evaluated, so that a mistake in one shows before the search.
  void read_awkward(int wanted) {
    const Json usual = spec_.description.constants;
    const Json tables = awkward_tables(spec_.description);
    if (tables.size() > max_awkward_tables)
      reject("awkward has {} tables, but may have {}", tables.size(), max_awkward_tables);
    int number = 0;
    for (const Json& sizes : tables) {
      ++number;
      if (!sizes.is_object())
        reject(R"(awkward must be a table, such as awkward = {{ n = "n // 2 + 1" }}, or a list of tables)");
      for (const auto& size : sizes.items()) {
        if (!usual.contains(size.key()))
          reject("awkward names {}, which is no setting of the problem", size.key());
        const Json value = Formula(plain_text(size.value())).evaluate(usual);
        if (number == wanted) spec_.description.constants[size.key()] = value;
      }
    }
  }

  // "random", a number, an expression of i, a file's name, or a table with `file`.
  Contents contents(const Json& given) {
    if (given.is_null() || given == "random") return {};
    if (given.is_object()) return {.file = path(member(given, "file"))};
    if (plain_text(given).ends_with(".npy")) return {.file = path(given)};
    return {.formula = expression(given)};
  }

  static Access access_of(const Json& table, const std::string& what) {
    const std::map<std::string, Access> known{
        {"in", Access::in}, {"out", Access::out}, {"in_out", Access::in_out}, {"scratch", Access::scratch}};
    if (table.contains("value")) return Access::value;
    if (!table.contains("access")) return table.contains("expect") ? Access::out : Access::in;
    const std::string name = plain_text(table["access"]);
    if (!known.contains(name))
      reject("the access of {} must be in, out, in_out or scratch, not '{}'", what, name);
    return known.at(name);
  }

  Argument argument(const std::string& name, const Json& table) {
    const std::string what = "the argument " + name;
    common::require_keys(table, what,
                         table.contains("value")
                             ? common::Names{"type", "value"}
                             : common::Names{"type", "size", "access", "fill", "range", "file", "expect",
                                             "tolerance", "summed", "symbol", "value"});
    Argument result{.name = name, .access = access_of(table, what)};
    const bool read = result.access == Access::in || result.access == Access::in_out;
    if (!read && (table.contains("fill") || table.contains("file") || table.contains("symbol")))
      reject(R"({} starts unwritten; to give it values, write access = "in_out")", what);
    if (table.contains("type")) result.type = &element_type(plain_text(table["type"]));
    result.size = expression(member(table, result.access == Access::value ? "value" : "size"));
    result.contents = table.contains("file") ? contents(table) : contents(member(table, "fill"));
    if (table.contains("expect")) result.expected = contents(table["expect"]);
    if (result.expected &&
        (result.expected->random() || result.access == Access::in || result.access == Access::scratch))
      reject("expect is for outputs, and is a .npy file or an expression of i; see {}", what);
    if (const Json& range = member(table, "range"); !range.is_null()) {
      if (!range.is_array() || range.size() != 2 || !range[0].is_number() || !range[1].is_number())
        reject("the range of {} must be two numbers", what);
      result.contents.low = range[0];
      result.contents.high = range[1];
      result.contents.has_range = true;
    } else if (result.type != nullptr && !result.type->is_real) {
      result.contents.high = 100;
    }
    result.closeness.tolerance = common::tolerance_in(
        member(table.contains("tolerance") ? table : spec_.description.keys, "tolerance"));
    if (table.contains("summed"))
      result.closeness.summed =
          common::tolerance_in(table["summed"]).value_or(tune::Tolerance{0, 0}).relative;
    if (table.contains("symbol")) result.symbol = plain_text(table["symbol"]);
    return result;
  }

  std::vector<Formula> dimensions(const Json& table, const char* key, const std::string& what) {
    std::vector<Formula> all;
    for (const std::string& text : common::texts_in(member(table, key), key))
      all.push_back(*expression(text));
    if (all.empty() || all.size() > 3) reject("{} needs a {} of one to three expressions", what, key);
    return all;
  }

  Call call(const Json& table, const std::string& what) {
    common::require_keys(table, what, {"name", "grid", "block", "shared", "arguments", "source"});
    if (!table.contains("name")) reject("{} needs a name", what);
    Call result{.name = plain_text(table["name"]),
                .grid = dimensions(table, "grid", what),
                .block = dimensions(table, "block", what),
                .shared_bytes = expression(member(table, "shared"))};
    common::expand(result.name, default_values(spec_.description), &spec_.used);
    for (std::size_t i = 0; !table.contains("arguments") && i < spec_.arguments.size(); ++i) {
      if (spec_.arguments[i].symbol.empty()) result.arguments.push_back(i);
    }
    for (const std::string& name : common::texts_in(member(table, "arguments"), "arguments")) {
      const auto found = std::ranges::find(spec_.arguments, name, &Argument::name);
      if (found == spec_.arguments.end())
        reject("{} takes {}, which is not under [problem.arguments]", result.name, name);
      result.arguments.push_back(static_cast<std::size_t>(found - spec_.arguments.begin()));
    }
    return result;
  }

  Program program(const Json& given, const std::string& what) {
    Program result;
    for (const Json& table : given.is_array() ? given : Json::array({given})) {
      result.calls.push_back(call(table, what));
      const std::filesystem::path source =
          path(member(table.contains("source") ? table : spec_.description.keys, "source"));
      if (!result.source.empty() && source != result.source)
        reject("the kernels under {} must share one source", what);
      result.source = source;
    }
    if (result.calls.empty()) reject("{} names no kernel", what);
    return result;
  }

  Spec spec_;
};

}  // namespace

int count_awkward_sizes(const common::Description& description) {
  return static_cast<int>(awkward_tables(description).size());
}

Spec read_spec(common::Description description, int awkward) {
  return SpecReader(std::move(description)).read(awkward);
}

}  // namespace kernel
