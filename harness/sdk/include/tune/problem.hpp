// The `open` stage: a plugin declares its buffers, its check and its variants.
#pragma once

#include <tune/check.hpp>
#include <tune/conditioning.hpp>
#include <tune/variant.hpp>

#include <cstring>
#include <deque>
#include <memory>
#include <optional>
#include <random>

namespace tune {

class Problem : public Stage {
 public:
  using Stage::Stage;

  // Using the seed marks the problem as generated: finalists then also meet a second seed and awkward().
  [[nodiscard]] std::uint64_t seed() const { return host()->seed(host()); }
  [[nodiscard]] bool awkward() const { return host()->purpose(host()) == TUNE_FOR_AWKWARD_SIZE; }
  // Asks for `count` awkward sizes, up to 8, in place of one. Which is now wanted, from 1; 0 for the usual
  // size.
  [[nodiscard]] int awkward_size(int count) const { return host()->awkward_size(host(), count); }
  // True when `tune run` only wants to know the variants.
  [[nodiscard]] bool for_job() const { return host()->purpose(host()) == TUNE_FOR_JOB; }
  // True in a worker that only builds, and so needs no buffers either.
  [[nodiscard]] bool for_build() const { return host()->purpose(host()) == TUNE_FOR_BUILD; }

  // Seeded values in [low, high), the same on every platform. Each call continues the sequence.
  template <std::floating_point T>
  std::vector<T> uniform(std::size_t count, T low, T high) {
    std::mt19937_64 random(seed() + 0x9E3779B97F4A7C15ULL * draws_++);
    std::vector<T> values(count);
    for (T& value : values) value = low + (high - low) * static_cast<T>(random() >> 40) * T(0x1p-24);
    return values;
  }

  // Seeded values in [-1, 1). Finalists must also pass on each standard family of values in their place.
  template <class T>
  std::vector<T> random(std::size_t count) {
    static_assert(is_real(element_of<T>), "random integers need a range");
    return random<T>(count, -HUGE_VAL, HUGE_VAL);
  }
  // The same within [low, high), which no family leaves. A floating-point type may have an infinite end.
  template <class T>
  std::vector<T> random(std::size_t count, double low, double high) {
    static_assert(is_real(element_of<T>) || std::is_integral_v<T>);
    const ValueRange range{.low = low, .high = high};
    if (range.is_empty()) throw std::logic_error("random values need a range whose low is below its high");
    const std::uint64_t own_seed = 1000 * seed() + draws_++;
    std::vector<T> values(count);
    detail::fill_uniformly(element_of<T>, detail::usual_range(range), values.data(), count, own_seed);
    if (const std::optional<ValueFamily> wanted = standard_family(element_of<T>, range))
      apply_family(*wanted, element_of<T>, range, values.data(), count, ~own_seed);
    return values;
  }

  // Names a family of your own, and says whether the inputs are now to be of it. Every `open` must name the
  // same ones in the same order. A reference that throws BadInput on a family says that it does not count.
  bool family(const char* name) {
    const bool wanted = host()->add_family(host(), name) != 0;
    in_family_ = in_family_ || wanted;
    return wanted;
  }
  // Names the standard families that apply to such an input, and returns the one that is now wanted.
  std::optional<ValueFamily> standard_family(tune_element element, ValueRange range = {}) {
    std::optional<ValueFamily> wanted;
    for (std::size_t index = 0; index < family_names.size(); ++index) {
      const auto one = static_cast<ValueFamily>(index);
      if (family_applies(one, element, range) && family(family_names[index])) wanted = one;
    }
    return wanted;
  }
  // Whether one of the families that were named so far is wanted.
  [[nodiscard]] bool in_family() const { return in_family_; }

  // How the timed code is compiled, where that is not how the plugin was.
  void build(const std::string& compiler, const std::string& flags) const {
    host()->set_build(host(), compiler.c_str(), flags.c_str());
  }
  // A library that runs the timed code, for the run file.
  void library(const std::string& name, const std::string& version) const {
    host()->add_library(host(), name.c_str(), version.c_str());
  }
  void input_file(const std::filesystem::path& path) const { host()->add_input_file(host(), path.c_str()); }
  // Code that is read at run time: when it changes, the problem is the same and the binary is not.
  void source_file(const std::filesystem::path& path) const { host()->add_source_file(host(), path.c_str()); }
  // The same for a hash of code that the plugin takes itself.
  void source_digest(const std::string& text) const { host()->add_source_digest(host(), text.c_str()); }
  // A folder that trials write to. Other runs that name it wait until this one ends.
  void lock_folder(const std::filesystem::path& path) const { host()->lock_folder(host(), path.c_str()); }
  // For the external backend, before each program that is started: that program gets the whole --timeout.
  void renew_deadline() const { host()->progress(host(), 0, 0); }
  // For the external backend, before the program to be tuned starts, and while it runs. abi.h has the rules.
  void begin_program() const { detail::require(host()->begin_program(host())); }
  [[nodiscard]] double watch_program() const { return host()->watch_program(host()); }
  // Whether its variants' build stage is of any use from now on.
  void allow_building_ahead(bool allowed) const { host()->allow_building_ahead(host(), allowed ? 1 : 0); }
  // For the external backend: one thing that every trial is checked for.
  void gate_step(const std::string& text) const { host()->add_gate_step(host(), text.c_str()); }
  // `body` runs once the references are computed: to free what they needed, or for TUNE_FINDS_PARAMETERS.
  void after_reference(std::function<void()> body) { after_reference_ = std::move(body); }
  // Only running the code shows its outputs. abi.h has the rules.
  void needs_survey() const { host()->needs_survey(host()); }
  void part(const tune_part& declared) const { host()->add_part(host(), &declared); }
  void shipping(const tune_shipping& declared) const { host()->add_shipping(host(), &declared); }
  // The useful work of one launch.
  void work(double flops, double bytes) const { host()->set_work(host(), flops, bytes); }

  template <class T>
  Input<T> input(const std::string& name, std::vector<T> values, tune_place place = TUNE_DEVICE) {
    const std::size_t count = values.size();
    return {add(detail::describe_buffer<T>(name, TUNE_IN, place, count), std::move(values)), count};
  }
  // On the device, but in pinned memory for configurations whose boolean parameter `streamed_if` is true.
  template <class T>
  Input<T> streamable_input(const std::string& name, std::vector<T> values, const char* streamed_if) {
    const std::size_t count = values.size();
    tune_buffer buffer = detail::describe_buffer<T>(name, TUNE_IN, TUNE_DEVICE, count);
    buffer.streamed_if = streamed_if;
    return {add(buffer, std::move(values)), count};
  }
  // Gets pitched memory and, on cuda, a texture.
  template <class T>
  Input<T> input_image(const std::string& name, std::vector<T> pixels, std::size_t width) {
    const std::size_t count = pixels.size();
    return {add(detail::describe_image<T>(name, TUNE_IN, count, width), std::move(pixels)), count};
  }
  template <class T>
  Output<T> in_out(const std::string& name, std::vector<T> values, tune_place place = TUNE_DEVICE) {
    const std::size_t count = values.size();
    return {add(detail::describe_buffer<T>(name, TUNE_IN_OUT, place, count), std::move(values)), count};
  }
  template <class T>
  Output<T> output(const std::string& name, std::size_t count, tune_place place = TUNE_DEVICE) {
    return {add(detail::describe_buffer<T>(name, TUNE_OUT, place, count), std::vector<T>()), count};
  }

  // For an element type that is known only at run time. `values` is empty for TUNE_OUT.
  Output<std::byte> untyped(const std::string& name, tune_element element, tune_access access,
                            std::size_t bytes, std::vector<std::byte> values) {
    const std::size_t count = bytes / element_size(element);
    return {add(detail::describe_elements(name, element, access, TUNE_DEVICE, count), std::move(values)),
            bytes};
  }

  // For a buffer whose `initial` values the plugin keeps until the problem is closed.
  Output<std::byte> borrowed(const tune_buffer& buffer) {
    buffers_.push_back({buffer.name, nullptr});
    return {detail::require(host()->add_buffer(host(), &buffer)),
            buffer.count * element_size(static_cast<tune_element>(buffer.element))};
  }

  // An input's values, for references and checks. The gate may change them as the input is declared, so
  // read them here and not from a copy.
  template <class T>
  [[nodiscard]] std::span<const T> values(Input<T> buffer) const {
    return *static_cast<const std::vector<T>*>(buffers_.at(buffer.id).values.get());
  }

  template <class T>
  [[nodiscard]] std::span<const T> initial_values(Output<T> in_out) const {
    return values(Input<T>{in_out.id, in_out.count});
  }

  // `reference()` returns a std::vector of plain records, once per problem. `verdict(outputs, records)`
  // throws Wrong or returns.
  template <class Reference, class Verdict>
  void check(Reference reference, Verdict verdict) {
    using Record = typename std::invoke_result_t<Reference>::value_type;
    static_assert(std::is_trivially_copyable_v<Record> && alignof(Record) <= alignof(Header));
    checks_.push_back({[reference = std::move(reference)](std::vector<std::byte>& blob) {
                         const std::vector<Record> records = reference();
                         append(blob, std::as_bytes(std::span(records)));
                       },
                       [verdict = std::move(verdict)](Outputs& outputs, std::span<const std::byte> bytes) {
                         const auto* records = reinterpret_cast<const Record*>(bytes.data());
                         verdict(outputs, std::span(records, bytes.size() / sizeof(Record)));
                       }});
  }

  // The default check: element i of `buffer` must be near `expected(i)`, computed in double precision.
  // Without a tolerance, floats may be off by 1e-5 of their size, and narrow ones by default_tolerance().
  template <class T, std::invocable<std::size_t> Expected>
  void expect(Output<T> buffer, const Expected& expected, Tolerance tolerance) {
    expect_function(buffer, expected, tolerance);
  }
  template <class T, std::invocable<std::size_t> Expected>
  void expect(Output<T> buffer, const Expected& expected) {
    expect_function(buffer, expected, std::nullopt);
  }

  // The check for code without a reference: `buffer` must be near what the default configuration writes.
  template <class T>
  void expect_default(Output<T> buffer, Tolerance tolerance) {
    expect_default_output(buffer, tolerance);
  }
  template <class T>
  void expect_default(Output<T> buffer) {
    expect_default_output(buffer, std::nullopt);
  }

  // Within the reference of a family: the elements that `evaluate()` gives, followed by how far each may be
  // off. It is called several times, on inputs that are nudged in place. Throws BadInput if they are not
  // finite or not well conditioned. conditioning.hpp has the rules.
  std::vector<double> family_reference(const std::string& name, tune_element element, Tolerance tolerance,
                                       const std::function<std::vector<double>()>& evaluate) {
    return detail::family_reference(name, element, tolerance, inputs_, [&] {
      variant_run_.reset();
      return evaluate();
    });
  }

  // Within a reference that comes from run_default: what a baseline is to remember of an output. A later run
  // is `now wrong` unless its `exact` bytes are equal and its `values` are within the tolerance. If the
  // inputs may differ between runs of one problem and seed, pass a hash of them: only equal ones are
  // compared.
  void keep_answer(const std::string& name, std::span<const std::byte> exact, std::span<const double> values,
                   Tolerance tolerance, const std::string& inputs = {}) const {
    const tune_answer answer{sizeof(tune_answer), name.c_str(),       exact.data(),
                             exact.size(),        values.data(),      values.size(),
                             tolerance.relative,  tolerance.absolute, inputs.c_str()};
    host()->keep_answer(host(), &answer);
  }

  // Within a reference: the outputs of `variant`, or of the first that can run here, with its defaults.
  Outputs run_default(std::int32_t variant = -1) {
    if (std::exchange(variant_run_, variant) != variant)
      detail::require(host()->run_default(host(), variant));
    return Outputs{host()};
  }

  // Within a reference: the default configuration's parameters.
  [[nodiscard]] ConfiguredStage default_configuration() const { return ConfiguredStage{host()}; }

  // The first variant that the machine can run gives the default configuration.
  Variant& variant(const char* backend, const char* name, std::uint32_t flags = 0) {
    return variants_.emplace_back(host(), backend, name, flags);
  }

  [[nodiscard]] const Variant& variant_at(std::int32_t index) const { return variants_.at(index); }
  // Those declared so far, for adding a parameter or a step to all of them.
  [[nodiscard]] std::deque<Variant>& variants() { return variants_; }

  void run_reference() const {
    std::vector<std::byte> blob;
    for (const Check& one : checks_) one.reference(blob);
    host()->store_reference(host(), blob.data(), blob.size());
    if (after_reference_) after_reference_();
  }

  void run_check() const {
    if (checks_.empty()) throw BadInput("the plugin declares no check: call expect() or check() in open");
    Outputs outputs(host());
    std::size_t bytes = 0;
    const auto* next = static_cast<const std::byte*>(host()->load_reference(host(), &bytes));
    detail::require(next != nullptr ? 0 : -1);
    for (const Check& one : checks_) {
      Header header{};
      std::memcpy(&header, next, sizeof header);
      one.verdict(outputs, {next + sizeof header, header.bytes});
      next += sizeof header + padded(header.bytes);
    }
  }

 private:
  // The references of all checks share one blob: a header, then the records, padded to stay aligned.
  struct alignas(16) Header {
    std::size_t bytes;
  };
  struct Check {
    std::function<void(std::vector<std::byte>&)> reference;
    std::function<void(Outputs&, std::span<const std::byte>)> verdict;
  };
  struct Declared {
    std::string name;
    std::shared_ptr<const void> values;
  };

  static std::size_t padded(std::size_t bytes) {
    return (bytes + sizeof(Header) - 1) / sizeof(Header) * sizeof(Header);
  }

  static void append(std::vector<std::byte>& blob, std::span<const std::byte> records) {
    const std::size_t start = blob.size();
    const std::size_t bytes = records.size();
    blob.resize(start + sizeof(Header) + padded(bytes));
    std::memcpy(&blob[start], &bytes, sizeof bytes);
    if (bytes > 0) std::memcpy(&blob[start + sizeof(Header)], records.data(), bytes);
  }

  template <class T>
  std::int32_t add(tune_buffer buffer, std::vector<T> values) {
    auto kept = std::make_shared<std::vector<T>>(std::move(values));
    buffer.initial = kept->data();
    if (buffer.access != TUNE_OUT) {
      buffer.flags |= TUNE_INITIAL_IS_WRITABLE;
      inputs_.push_back({.element = static_cast<tune_element>(buffer.element),
                         .data = kept->data(),
                         .count = buffer.count});
    }
    buffers_.push_back({buffer.name, std::move(kept)});
    return detail::require(host()->add_buffer(host(), &buffer));
  }

  // A double cannot hold every 64-bit integer.
  template <class T, class Source>
  using NumberFor = std::conditional_t<std::is_integral_v<T> && std::is_integral_v<Source> && sizeof(T) == 8,
                                       long double, double>;

  template <class T, class Expected>
  void expect_function(Output<T> buffer, const Expected& expected, std::optional<Tolerance> tolerance) {
    using Number = NumberFor<T, std::remove_cvref_t<std::invoke_result_t<const Expected&, std::size_t>>>;
    const auto evaluate = [=] {
      std::vector<Number> all(buffer.count);
      for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Number>(expected(i));
      return all;
    };
    expect_elements<Number>(buffer, evaluate, tolerance);
  }

  template <class T>
  void expect_default_output(Output<T> buffer, std::optional<Tolerance> tolerance) {
    note("the reference is the default configuration's output, so a fault that it shares goes unseen");
    using Number = NumberFor<T, T>;
    const auto evaluate = [this, buffer, tolerance, name = buffers_.at(buffer.id).name] {
      const std::span<const T> written = run_default()[buffer];
      std::vector<double> all(written.size());
      for (std::size_t i = 0; i < all.size(); ++i) all[i] = as_double(written[i]);
      if (!in_family_) keep_answer(name, {}, all, tolerance_for<T, double>(tolerance, all));
      if constexpr (std::is_same_v<Number, double>) {
        return all;
      } else {
        return std::vector<Number>(written.begin(), written.end());
      }
    };
    expect_elements<Number>(buffer, evaluate, tolerance);
  }

  template <class T, class Number>
  static Tolerance tolerance_for(std::optional<Tolerance> given, std::span<const Number> expected) {
    if constexpr (is_narrow_real(element_of<T>)) {
      if (!given) return default_tolerance(element_of<T>, root_mean_square(expected));
    }
    Tolerance tolerance = given.value_or(Tolerance{});
    if (std::is_integral_v<T>) tolerance.relative = 0;
    return tolerance;
  }

  template <class Number, class T, class Evaluate>
  void expect_elements(Output<T> buffer, const Evaluate& evaluate, std::optional<Tolerance> given) {
    const std::string name = buffers_.at(buffer.id).name;
    const auto reference = [=, this]() -> std::vector<Number> {
      if (!in_family_) return evaluate();
      // A type that travels as bytes is judged as a float.
      const tune_element element =
          element_of<T> == TUNE_U8 && !std::is_integral_v<T> ? TUNE_F32 : element_of<T>;
      const std::vector<double> all =
          family_reference(name, element, tolerance_for<T, double>(given, {}), [&] {
            const std::vector<Number> exact = evaluate();
            return std::vector<double>(exact.begin(), exact.end());
          });
      return std::vector<Number>(all.begin(), all.end());
    };
    check(reference, [=, this](Outputs& outputs, std::span<const Number> all) {
      const std::span<const T> got = outputs[buffer];
      if (in_family_) {
        const std::size_t count = all.size() / 2;
        // The reference of a family went through doubles.
        detail::compare_within(name, got, all.first(count), [&](std::size_t i) {
          return all[count + i] + std::abs(all[i]) * std::numeric_limits<double>::epsilon();
        });
        return;
      }
      const Tolerance tolerance = tolerance_for<T, Number>(given, all);
      detail::compare_within(name, got, all, [&](std::size_t i) {
        return tolerance.absolute + tolerance.relative * std::abs(all[i]);
      });
      if constexpr (is_narrow_real(element_of<T>)) {
        if (!given)
          require_unbiased(name, element_of<T>, got.data(), got.size(),
                           [&](std::size_t i) { return all[i]; });
      }
    });
  }

  std::vector<Declared> buffers_;
  std::vector<detail::InputValues> inputs_;
  std::vector<Check> checks_;
  std::deque<Variant> variants_;
  std::function<void()> after_reference_;
  std::uint64_t draws_ = 0;
  bool in_family_ = false;
  std::optional<std::int32_t> variant_run_;
};

}  // namespace tune
