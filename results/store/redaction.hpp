// Takes hosts, users, folders and secrets out of runs that others may read.
#pragma once

#include "base/secrets.hpp"
#include "results/store/history.hpp"

namespace tune {

enum class Privacy : std::uint8_t {
  none,      // --redact=false: only secrets are masked.
  standard,  // A path that is needed to run the problem again stays, with ~ for a home folder.
  strict     // --redact: every path keeps only its last name.
};

class Redaction {
 public:
  // Knows the user who runs this.
  explicit Redaction(Privacy privacy);

  // Learn from every run first: one run's tag may name another's host.
  void learn(const Header& header);
  void learn_user(const std::string& name);
  void learn_host(const std::string& host);

  // Hosts become host1, host2 and so on, users become "user", and a path keeps only its last name.
  [[nodiscard]] std::string apply(std::string text) const;
  // The result still pairs with the runs that the original pairs with.
  [[nodiscard]] Run apply(const Run& run) const;
  // Values that differ stay different, unless the privacy is strict.
  [[nodiscard]] Configuration apply(Configuration config) const;

 private:
  void learn_path(const std::string& path);
  void learn_description(const Header& header);
  [[nodiscard]] std::string without_names(std::string text) const;
  [[nodiscard]] std::string in_value(std::string text) const;
  [[nodiscard]] Header apply(const Header& original) const;
  void apply_to_settings(Header& header) const;
  void apply_to(SpaceRules& rules) const;
  void apply_to(Summary& summary) const;

  Privacy privacy_;
  Secrets secrets_;
  // In descending order, so that a name comes before those that it starts with.
  std::set<std::string, std::greater<>> homes_;
  std::set<std::string, std::greater<>> folders_with_spaces_;
  std::map<std::string, std::string, std::greater<>> words_;
  int hosts_ = 0;
};

// As "host1".
bool is_pseudonym(const std::string& host);

// Redacts every run alike, and gives the redaction for other text. `destinations` are more names to take out,
// each a host or user@host.
std::shared_ptr<const Redaction> redact(const std::vector<History*>& histories, Privacy privacy,
                                        const std::vector<std::string>& destinations = {});

}  // namespace tune
