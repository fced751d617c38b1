// Rewords a T1 file's Arguments and ReferenceArguments as a config file's. All of these throw BadInput.
#pragma once

#include <map>

#include "plugins/kernel/spec.hpp"
#include "plugins/kernel/t1_fields.hpp"

namespace kernel::t1 {

class Arguments {
 public:
  // `kernel` is the KernelSpecification. The names of the fields that have no effect are added to `unused`.
  Arguments(const Json& kernel, Json parameters, Tool tool, common::Names& unused);

  // For [problem.arguments].
  [[nodiscard]] const Json& table() const { return table_; }
  // Those that the kernel takes, in order.
  [[nodiscard]] const std::vector<std::string>& passed() const { return passed_; }
  // Sets what a config file has no key for.
  void complete(Spec& spec) const;

 private:
  struct Extra {
    bool is_normal = false;
    std::optional<std::int32_t> seed;
    double negligible = 0;
  };

  void add_argument(const Json& given);
  Json array_of(const Json& given, const std::string& name);
  void add_random_range(const Json& given, const std::string& name, Json& array);
  [[nodiscard]] std::int64_t size_of(const Json& given) const;
  void add_reference(const Json& given);

  Json parameters_;
  Json problem_size_;
  Tool tool_;
  common::Names& unused_;
  Json table_ = Json::object();
  std::vector<std::string> passed_;
  std::map<std::string, Extra> extras_;
};

}  // namespace kernel::t1
