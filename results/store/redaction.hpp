// Takes the names of hosts, users and folders out of runs that are to be published.
#pragma once

#include "results/records/records.hpp"

namespace tune {

class Redaction {
 public:
  // Knows the user who runs this.
  Redaction();

  // Learn from every run first: one run's tag may name another's host.
  void learn(const Header& header);

  // Hosts become host1, host2 and so on, users become "user", and a path keeps only its last name.
  [[nodiscard]] std::string apply(std::string text) const;
  [[nodiscard]] Run apply(const Run& run) const;

 private:
  void learn_user(const std::string& name);
  void learn_path(const std::string& path);
  [[nodiscard]] Values apply(Values values) const;
  [[nodiscard]] Configuration apply(Configuration config) const;
  [[nodiscard]] Header apply(Header header) const;

  // In descending order, so that a name comes before those that it starts with.
  std::map<std::string, std::string, std::greater<>> folders_with_spaces_;
  std::map<std::string, std::string, std::greater<>> words_;
  int hosts_ = 0;
};

}  // namespace tune
