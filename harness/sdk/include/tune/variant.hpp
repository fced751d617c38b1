// Declares one implementation: its parameters, its constraints and its code.
#pragma once

#include <tune/trial.hpp>

#include <functional>
#include <initializer_list>
#include <vector>

namespace tune {

using Launch = std::function<void(Trial&)>;

// A launch with what goes before and after it, outside the clock. abi.h has the rules.
struct Prepared {
  Launch launch;
  std::function<void(Trial&)> reset;
  std::function<void(Trial&, bool is_final)> collect;
};

struct ParameterOptions {
  const char* when = nullptr;  // The parameter exists only where this expression over earlier ones holds.
  bool per_process = false;    // Another value needs another worker.
};

class Variant {
 public:
  Variant(tune_host* host, const char* backend, const char* name, std::uint32_t flags = 0) : host_(host) {
    const tune_variant variant{sizeof(tune_variant), backend, name, flags};
    id_ = detail::require(host->add_variant(host, &variant));
  }

  [[nodiscard]] std::int32_t id() const { return id_; }

  // The first value is the default.
  template <class T>
  Variant& parameter(const char* name, const std::vector<T>& values, ParameterOptions options = {}) {
    std::vector<tune_value> list;
    list.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) list.push_back(detail::to_value<T>(values[i]));
    const std::uint32_t flags = options.per_process ? TUNE_PER_PROCESS : 0;
    const tune_parameter parameter{sizeof(tune_parameter), name, list.data(), list.size(),
                                   options.when,           flags};
    host_->add_parameter(host_, id_, &parameter);
    return *this;
  }
  template <class T>
  Variant& parameter(const char* name, std::initializer_list<T> values, ParameterOptions options = {}) {
    return parameter(name, std::vector<T>(values), options);
  }
  template <int... Values>
  Variant& parameter(const char* name, Domain<Values...> /*domain*/, ParameterOptions options = {}) {
    return parameter(name, std::vector<int>{Values...}, options);
  }

  Variant& constraint(const std::string& expression) {
    host_->add_constraint(host_, id_, expression.c_str());
    return *this;
  }

  // Compiles ahead of the trial, in an extra worker. It is called only if TUNE_PLUGIN says `.builds = true`.
  Variant& build(std::function<void(ConfiguredStage&)> body) {
    build_ = std::move(body);
    return *this;
  }

  // Starts a runtime, once per process.
  Variant& start(std::function<void(ConfiguredStage&)> body) {
    start_ = std::move(body);
    return *this;
  }

  // `body` does the untimed set-up and returns the launch; what that captures lives as long as it does.
  Variant& prepare(std::function<Launch(Trial&)> body) {
    return prepare_with_hooks(
        [body = std::move(body)](Trial& trial) { return Prepared{body(trial), nullptr, nullptr}; });
  }
  Variant& prepare_with_hooks(std::function<Prepared(Trial&)> body) {
    prepare_ = std::move(body);
    return *this;
  }

  // For a variant that needs no set-up.
  Variant& launch(Launch body) {
    return prepare([body = std::move(body)](Trial&) { return body; });
  }

  void run_build(ConfiguredStage& stage) const {
    if (build_) build_(stage);
  }

  void run_start(ConfiguredStage& stage) const {
    if (start_) start_(stage);
  }

  Prepared run_prepare(Trial& trial) const {
    if (!prepare_) throw std::logic_error("the variant has neither a launch nor a prepare function");
    return prepare_(trial);
  }

 private:
  tune_host* host_;
  std::int32_t id_ = -1;
  std::function<void(ConfiguredStage&)> build_;
  std::function<void(ConfiguredStage&)> start_;
  std::function<Prepared(Trial&)> prepare_;
};

}  // namespace tune
