// The C++17 with which an exported header finds a row.
#include "results/formats/header_support.hpp"

namespace tune {

std::string_view header_lookup_code() {
  return R"(
#ifndef TRUETUNE_LOOKUP_2
#define TRUETUNE_LOOKUP_2
namespace tuned {

// What lookup, dispatch and parameter throw when there is no such configuration. Without exceptions they trap.
struct NoConfiguration {};

namespace detail_2 {

[[noreturn]] inline void there_is_no_such_configuration() {
#if defined(__cpp_exceptions) && !defined(__CUDA_ARCH__)
  throw NoConfiguration{};
#else
  __builtin_trap();
#endif
}

constexpr int checked(int index, int count) {
  if (index < 0 || index >= count) there_is_no_such_configuration();
  return index;
}

template <int Number>
struct Index {
  static constexpr int value = Number;
  constexpr operator int() const { return Number; }
};

template <int Count, int Next = 0, class Function>
constexpr decltype(auto) dispatch(int index, Function& function) {
  if constexpr (Next + 1 < Count) {
    if (index != Next) return detail_2::dispatch<Count, Next + 1>(index, function);
  }
  return function(Index<Next>{});
}

constexpr bool same_text(const char* left, const char* right) {
  if (left == nullptr || right == nullptr) return false;
  while (*left != '\0' && *left == *right) {
    ++left;
    ++right;
  }
  return *left == *right;
}

enum class Type { absent, integer, real, boolean, text };

struct Parameter {
  const char* name;
  Type type;
  long long integer;  // Of an integer or a boolean.
  double real;        // Of any number.
  const char* text;   // The spelling of any value.
};

template <int Count>
constexpr Parameter parameter_named(const Parameter (&parameters)[Count], const char* name) {
  for (const Parameter& parameter : parameters) {
    if (same_text(parameter.name, name)) return parameter;
  }
  there_is_no_such_configuration();
}

// Integers are exact up to the limit, and unknown from there on. The sum of two cannot overflow.
#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 Whole;
#else
typedef long long Whole;
#endif
inline constexpr Whole whole_limit = Whole{1} << (8 * sizeof(Whole) - 2);
inline constexpr double real_limit = static_cast<double>(whole_limit);

enum class Kind { boolean, integer, real, text, undefined, unknown };

struct Value {
  Kind kind;
  Whole whole;
  double number;
  const char* spelling;
};

constexpr Value undefined() { return {Kind::undefined, 0, 0, nullptr}; }
constexpr Value unknown() { return {Kind::unknown, 0, 0, nullptr}; }
constexpr Value boolean(bool truth) { return {Kind::boolean, truth, truth ? 1.0 : 0.0, truth ? "true" : "false"}; }
constexpr Value text(const char* spelling) { return {Kind::text, 0, 0, spelling != nullptr ? spelling : ""}; }
constexpr Value real(double number) { return number != number ? undefined() : Value{Kind::real, 0, number, nullptr}; }
constexpr Value integer(Whole whole) {
  if (whole <= -whole_limit || whole >= whole_limit) return unknown();
  return {Kind::integer, whole, static_cast<double>(whole), nullptr};
}
constexpr Value spelled(Value given, const char* spelling) { return {given.kind, given.whole, given.number, spelling}; }

constexpr bool is_integer(Value given) { return given.kind <= Kind::integer; }
constexpr bool is_number(Value given) { return given.kind <= Kind::real; }
constexpr bool is_error(Value given) { return given.kind >= Kind::undefined; }

// An integer in place of a real that is whole.
constexpr Value as_whole(Value given) {
  if (given.kind != Kind::real || given.number <= -real_limit || given.number >= real_limit) return given;
  const Value whole = integer(static_cast<Whole>(given.number));
  return whole.number == given.number ? whole : given;
}

// Of two numbers: below 0 if `left` is less, and 0 if they are equal.
constexpr int compare(Value left, Value right) {
  left = as_whole(left);
  right = as_whole(right);
  if (is_integer(left) && is_integer(right)) return (left.whole > right.whole) - (left.whole < right.whole);
  return (left.number > right.number) - (left.number < right.number);
}

constexpr bool same(Value left, Value right) {
  if (is_number(left) && is_number(right)) return compare(left, right) == 0;
  return left.kind == Kind::text && right.kind == Kind::text && same_text(left.spelling, right.spelling);
}
constexpr bool at_least(Value given, Value bound) { return is_number(given) && compare(given, bound) >= 0; }
constexpr bool at_most(Value given, Value bound) { return is_number(given) && compare(given, bound) <= 0; }

// What a size may be given as. It keeps every digit of a 64-bit integer.
constexpr Value number_of(int given) { return integer(given); }
constexpr Value number_of(long given) { return integer(given); }
constexpr Value number_of(long long given) { return integer(given); }
constexpr Value number_of(unsigned given) { return integer(given); }
constexpr Value number_of(unsigned long given) { return integer(static_cast<Whole>(given)); }
constexpr Value number_of(unsigned long long given) { return integer(static_cast<Whole>(given)); }
constexpr Value number_of(double given) { return real(given); }
constexpr Value number_of(long double given) { return real(static_cast<double>(given)); }

struct IntegerSize {
  template <class Given, class = decltype(detail_2::number_of(Given{}))>
  constexpr IntegerSize(Given given) : held(as_whole(detail_2::number_of(given))) {}
  Value held;
};
struct RealSize {
  template <class Given, class = decltype(detail_2::number_of(Given{}))>
  constexpr RealSize(Given given) : held(real(static_cast<double>(given))) {}
  Value held;
};
struct TextSize {
  constexpr TextSize(const char* given) : held(text(given)) {}
  Value held;
};
struct MixedSize {
  template <class Given, class = decltype(detail_2::number_of(Given{}))>
  constexpr MixedSize(Given given) : held(detail_2::number_of(given)) {}
  constexpr MixedSize(const char* given) : held(text(given)) {}
  Value held;
};

// A size with its name: the setting at `Place` of one table. The place after the settings is that of the cores.
template <class Table, int Place, class Size>
struct Named {
  constexpr explicit Named(Size given) : held(given.held) {}
  Value held;
};

template <int Axes, int Count, int... Places>
constexpr bool names_each_size_once() {
  for (int place = 0; place < Count; ++place) {
    const int times = (0 + ... + (Places == place ? 1 : 0));
    if (times > 1 || (times == 0 && place < Axes)) return false;
  }
  return true;
}

struct Query {
  const Value* settings;
  int compute_capability;
  Whole cores;  // 0 if neither the caller nor the row says.
};

// The C library's function under a name of our own, so that its header may or may not be included.
#if defined(__linux__) && !defined(__CUDA_ARCH__)
extern "C" int truetune_affinity(int, decltype(sizeof 0), void*) __asm__("sched_getaffinity");
inline int cores_of_this_process() {
  unsigned long long mask[128] = {};
  if (truetune_affinity(0, sizeof mask, mask) != 0) return 1;
  int count = 0;
  for (const unsigned long long word : mask) count += __builtin_popcountll(word);
  return count;
}
#else
inline int cores_of_this_process() { return 1; }
#endif

// In a constant expression, give with_cores().
constexpr Whole cores_of(const Query& query) { return query.cores > 0 ? query.cores : cores_of_this_process(); }

constexpr bool anywhere(const Query&) { return true; }

enum class Processor { cpu, gpu };
enum class Role { winner, fallback };

template <int Axes>
struct Row {
  Processor processor;
  const char* device;
  int compute_capability;
  int cores;
  Role role;
  int config;
  bool (*allows)(const Query&);
  Value sizes[Axes > 0 ? Axes : 1];
};

// 0 for the device's own row, 1 for its compute capability's, 2 for any of its kind, and 3 for another's.
template <int Axes>
constexpr int tier_of(const Row<Axes>& row, const char* device, int capability) {
  if (row.processor == Processor::cpu && capability > 0) return 3;
  if (*row.device != '\0') return same_text(row.device, device) ? 0 : 3;
  if (row.compute_capability != 0) return row.compute_capability == capability ? 1 : 3;
  return row.processor == Processor::cpu || capability > 0 ? 2 : 3;
}

// Distances multiply. No ratio of sizes outweighs a text that differs.
constexpr double distance_between(Value row, Value asked) {
  // A program may tell 3.10 from 3.1.
  const bool is_spelled_alike = asked.spelling == nullptr || same_text(row.spelling, asked.spelling);
  if (same(row, asked)) return is_spelled_alike ? 1 : 1 + 1e-9;
  if (!is_number(row) || !is_number(asked) || row.kind == Kind::boolean) return 1e30;
  const double high = row.number > asked.number ? row.number : asked.number;
  const double low = row.number > asked.number ? asked.number : row.number;
  return low > 0 ? high / low : 2 + (high - low);
}

// Where a setting mixes types, text that spells a tuned value stands for it.
template <class Table>
constexpr Value as_tuned(Value asked, int axis) {
  if (asked.kind != Kind::text) return asked;
  Value tuned_value = asked;
  for (const auto& row : Table::rows) {
    if (same(row.sizes[axis], asked)) return asked;
    if (same_text(row.sizes[axis].spelling, asked.spelling)) tuned_value = row.sizes[axis];
  }
  return tuned_value;
}

template <class Table>
constexpr int nearest(const char* device, int capability, const Value* settings, Whole cores, int tier, Role role) {
  int best = -1;
  double least = 0;
  for (const auto& row : Table::rows) {
    if (row.role != role || tier_of(row, device, capability) != tier) continue;
    double distance = 1;
    for (int axis = 0; axis < Table::axes; ++axis) distance *= distance_between(row.sizes[axis], settings[axis]);
    if (best >= 0 && distance >= least) continue;
    if (!row.allows({settings, capability, cores > 0 ? cores : row.cores})) continue;
    best = row.config;
    least = distance;
  }
  return best;
}

template <class Table, int... Places, class... Sizes>
constexpr int config_for(const char* device, int capability, Named<Table, Places, Sizes>... named) {
  constexpr int count = sizeof(Table::settings) / sizeof(Value);
  static_assert(names_each_size_once<Table::axes, count, Places...>(), "give each size of the table, and only once");
  Value settings[count] = {};
  for (int place = 0; place < count; ++place) settings[place] = Table::settings[place];
  ((settings[Places] = named.held), ...);
  for (int axis = 0; axis < Table::axes; ++axis) {
    if (is_error(settings[axis])) return -1;
    settings[axis] = as_tuned<Table>(settings[axis], axis);
  }
  int tier = 3;
  for (const auto& row : Table::rows) {
    const int own = tier_of(row, device, capability);
    if (own < tier) tier = own;
  }
  if (tier == 3) return -1;
  const Whole cores = settings[count - 1].whole;
  const int winner = nearest<Table>(device, capability, settings, cores, tier, Role::winner);
  return winner >= 0 ? winner : nearest<Table>(device, capability, settings, cores, tier, Role::fallback);
}

}  // namespace detail_2
}  // namespace tuned
#endif
)";
}

}  // namespace tune
