// Takes the names of hosts, users and folders out of runs.
#include "results/store/redaction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"

namespace tune {
namespace {

bool in_word(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

bool is_one_of(const std::string& key, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, lower_case(key)) != keys.end();
}

std::string replace_word(std::string text, const std::string& word, const std::string& by) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos;) {
    const bool whole = !in_word(text, at - 1) && !in_word(text, at + word.size());
    if (whole) text.replace(at, word.size(), by);
    at += whole ? by.size() : 1;
  }
  return text;
}

// A path starts a word or follows a compiler's flag, as in -I/usr/include; "cuda/tiled" and "1 / 2" are none.
bool starts_path(std::string_view text, std::size_t at) {
  if (text[at] != '/' || at + 1 == text.size() || text[at + 1] == ' ') return false;
  if (at > 0 && (text[at - 1] == '}' || text[at - 1] == '.')) return false;  // {dir}/app and ./app
  std::size_t word = at;
  while (in_word(text, word - 1)) --word;
  return word == at || (word > 0 && text[word - 1] == '-' && (word == 1 || text[word - 2] == ' '));
}

std::string without_folders(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!starts_path(text, at)) continue;
    const bool quoted = at > 0 && (text[at - 1] == '\'' || text[at - 1] == '"');
    const std::size_t end = quoted ? text.find(text[at - 1], at) : text.find_first_of(" \t\n'\",;:)", at);
    text.erase(at, text.rfind('/', end - 1) + 1 - at);
  }
  return text;
}

}  // namespace

Redaction::Redaction() {
  for (const char* variable : {"USER", "LOGNAME"}) {
    if (const char* name = std::getenv(variable)) learn_user(name);
  }
}

void Redaction::learn_user(const std::string& name) {
  if (name.size() > 1) words_.try_emplace(name, "user");
}

void Redaction::learn_path(const std::string& path) {
  const std::vector<std::string> parts = split(path, '/');
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    if (is_one_of(parts[i], {"home", "users", "homes"})) learn_user(parts[i + 1]);
  }
  // Where such a path ends cannot be told from the text around it.
  for (auto folder = std::filesystem::path(path).parent_path();
       folder.string().find(' ') != std::string::npos; folder = folder.parent_path())
    folders_with_spaces_[folder.string()] = "/folder";
}

void Redaction::learn(const Header& header) {
  const auto learn_host = [&](const std::string& host) {
    if (host.empty() || words_.contains(host)) return;
    const std::string first_label = host.substr(0, host.find('.'));
    words_[host] = words_.contains(first_label) ? words_[first_label] : fmt::format("host{}", ++hosts_);
    if (first_label.find_first_not_of("0123456789") != std::string::npos) words_[first_label] = words_[host];
  };
  learn_host(header.host);
  learn_path(header.plugin_path);
  for (const auto& [name, value] : header.problem) learn_path(to_string(value));
  for (const auto& [key, value] : header.tags) {
    if (is_one_of(key, {"user", "username", "author", "owner", "by", "email"})) learn_user(value);
    if (is_one_of(key, {"host", "hostname", "node", "runner"})) learn_host(value);
    learn_path(value);
  }
}

std::string Redaction::apply(std::string text) const {
  if (text.find('/') != std::string::npos) {
    for (const auto& [folder, by] : folders_with_spaces_) text = replace_all(std::move(text), folder, by);
    text = without_folders(std::move(text));
  }
  for (const auto& [word, by] : words_) text = replace_word(std::move(text), word, by);
  return text;
}

Values Redaction::apply(Values values) const {
  for (auto& [name, value] : values) {
    if (auto* text = std::get_if<std::string>(&value)) *text = apply(*text);
  }
  return values;
}

// Other values are left alone, so that the configuration can still be run.
Configuration Redaction::apply(Configuration config) const {
  for (auto& [name, value] : config.parameters) {
    auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && text->find('/') != std::string::npos) *text = apply(*text);
  }
  return config;
}

Header Redaction::apply(Header header) const {
  for (const std::string& name : header.path_settings)
    header.problem[name] = std::filesystem::path(to_string(header.problem[name])).filename().string();
  header.problem = apply(header.problem);
  header.plugin_path = std::filesystem::path(header.plugin_path).filename();
  for (std::string* text : {&header.host, &header.machine, &header.build.flags, &header.build.compiler})
    *text = apply(*text);
  if (header.imported_from) header.imported_from = apply(*header.imported_from);
  if (header.gpu) header.gpu->uuid.clear();
  for (auto& [key, value] : header.tags) value = apply(value);
  return header;
}

Run Redaction::apply(const Run& run) const {
  Run clean{apply(run.header), {}, run.summary};
  for (Trial trial : run.trials.all()) {
    trial.config = apply(trial.config);
    trial.reason = apply(trial.reason);
    for (std::string& warning : trial.warnings) warning = apply(warning);
    clean.trials.record(trial);
  }
  if (!clean.summary) return clean;
  for (auto* config : {&clean.summary->best, &clean.summary->default_config}) {
    if (*config) *config = apply(**config);
  }
  for (Configuration& config : clean.summary->ties) config = apply(config);
  for (std::string& note : clean.summary->notes) note = apply(note);
  if (!clean.summary->explanation) return clean;
  Explanation& explanation = *clean.summary->explanation;
  for (Profile& profile : explanation.profiles) profile.config = apply(profile.config);
  for (Finding& finding : explanation.findings) finding.text = apply(finding.text);
  for (Gain& gain : explanation.gains)
    gain = {gain.parameter, apply(gain.from), apply(gain.to), gain.speed_up};
  for (std::string& note : explanation.notes) note = apply(note);
  return clean;
}

}  // namespace tune
