#include "mom_hook/schedulers/slurm/slurm_conf.h"

#include <glob.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "mom_hook/schedulers/slurm/daemons.h"
#include "mom_hook/system/descriptor.h"
#include "mom_hook/system/log.h"
#include "mom_hook/system/words.h"
#include "parsers/hosts.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestInclude = 4;

std::vector<std::string> read_matching(const fs::path& pattern) {
  std::vector<std::string> texts;
  for (const fs::path& file : files_matching(pattern)) {
    if (auto text = read_file(file)) texts.push_back(std::move(*text));
  }
  return texts;
}

// Without comments, and with a line that ends in a backslash joined to the next.
std::vector<std::string> whole_lines(std::string_view text) {
  std::vector<std::string> lines(1);
  for (std::string_view line : split_lines(text)) {
    std::size_t comment = line.find('#');
    while (comment != std::string_view::npos && comment > 0 && line[comment - 1] == '\\') {
      comment = line.find('#', comment + 1);
    }
    line = trimmed(line.substr(0, comment));
    const bool goes_on = line.ends_with('\\');
    line.remove_suffix(goes_on ? 1 : 0);
    lines.back() += boost::replace_all_copy(std::string(line), "\\#", "#");
    if (!goes_on) lines.emplace_back();
  }
  return lines;
}

// `Key=value` pairs. Blanks may stand around the sign, and a value may be in quotes.
std::map<std::string, std::string> settings_in(std::string_view line) {
  std::map<std::string, std::string> settings;
  for (std::size_t sign = line.find('='); sign != std::string_view::npos; sign = line.find('=')) {
    const std::string key = boost::to_lower_copy(std::string(trimmed(line.substr(0, sign))));
    line = trimmed(line.substr(sign + 1));
    const bool is_quoted = line.starts_with('"');
    line.remove_prefix(is_quoted ? 1 : 0);
    const std::string_view value = line.substr(0, line.find_first_of(is_quoted ? "\"" : " \t"));
    settings[key] = value;
    line.remove_prefix(std::min(value.size() + 1, line.size()));
  }
  return settings;
}

bool names_node(const SlurmConf::Line& line, const std::string& node) {
  return std::ranges::count(expand_hosts(line.at("nodename")), node) > 0;
}

}  // namespace

SlurmConf::SlurmConf(const fs::path& file, const Reader& read) : folder_(file.parent_path()) {
  add_file(file, read, 0);
}

SlurmConf::SlurmConf(const fs::path& file) : SlurmConf(file, read_matching) {}

void SlurmConf::add_file(const fs::path& file, const Reader& read, int depth) {
  constexpr std::string_view kInclude = "include";
  for (const std::string& text : read(file)) {
    was_found_ = true;
    for (const std::string& line : whole_lines(text)) {
      const std::size_t blank = line.find_first_of(" \t");
      if (blank != kInclude.size() || !boost::istarts_with(line, kInclude)) {
        if (!line.empty()) lines_.push_back(settings_in(line));
      } else if (depth < kDeepestInclude) {
        std::string name(trimmed(std::string_view(line).substr(blank)));
        boost::replace_all(name, "%c", boost::to_lower_copy(last("clustername").value_or("")));
        add_file(file.parent_path() / name, read, depth + 1);
      }
    }
  }
}

std::vector<std::string> SlurmConf::all(const std::string& key) const {
  std::vector<std::string> values;
  for (const Line& line : lines_) {
    const auto found = line.find(key);
    if (found != line.end() && !found->second.empty()) values.push_back(found->second);
  }
  return values;
}

std::optional<std::string> SlurmConf::last(const std::string& key) const {
  const std::vector<std::string> values = all(key);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

bool SlurmConf::lists(const std::string& key, std::string_view word) const {
  const std::string list = boost::to_lower_copy(last(key).value_or(""));
  return std::ranges::any_of(split(list, ","), [&](std::string_view item) {
    return item.substr(item.rfind('/') + 1) == word;
  });
}

std::vector<fs::path> SlurmConf::scripts(const std::string& key) const {
  std::vector<fs::path> paths;
  for (const std::string& value : all(key)) paths.push_back(folder_ / value);
  // Only Prolog and Epilog may be given more than once.
  if (key == "taskprolog" && !paths.empty()) return {paths.back()};
  return paths;
}

std::set<std::string> SlurmConf::with_other_names(std::set<std::string> nodes) const {
  std::set<std::string> others;
  for (const Line& line : lines_) {
    for (const char* key : {"nodehostname", "nodeaddr"}) {
      if (!line.contains("nodename") || !line.contains(key)) continue;
      attempt([&] {
        const std::vector<std::string> names = expand_hosts(line.at("nodename"));
        const std::vector<std::string> values = expand_hosts(line.at(key));
        for (std::size_t i = 0; i < names.size() && !values.empty(); ++i) {
          if (nodes.contains(names[i])) others.insert(values[std::min(i, values.size() - 1)]);
        }
      });
    }
  }
  nodes.merge(others);
  return nodes;
}

std::vector<SlurmConf::Line> SlurmConf::lines_for(const std::string& node) const {
  std::vector<Line> lines;
  std::ranges::copy_if(lines_, std::back_inserter(lines), [&](const Line& line) {
    return !line.contains("nodename") || names_node(line, node);
  });
  return lines;
}

std::string SlurmConf::node_setting(const std::string& node, const std::string& key) const {
  std::string by_default;
  for (const Line& line : lines_) {
    if (!line.contains("nodename")) continue;
    if (names_node(line, node)) return line.contains(key) ? line.at(key) : by_default;
    if (boost::iequals(line.at("nodename"), "default") && line.contains(key))
      by_default = line.at(key);
  }
  return "";
}

bool runs_prolog_at_start(const SlurmConf& conf, bool is_live) {
  const auto is_set = [&](const char* flag) { return conf.lists("prologflags", flag); };
  // The others imply the first.
  constexpr std::array kFlags = {"alloc", "contain", "x11", "runinjob", "forcerequeueonfail"};
  constexpr std::int64_t kYearFromWhichDeferBatchDoes = 26;
  return std::ranges::any_of(kFlags, is_set) ||
         (is_set("deferbatch") && is_live &&
          slurmds_release_year() >= kYearFromWhichDeferBatchDoes);
}

std::vector<fs::path> files_matching(const fs::path& pattern) {
  glob_t found{};
  std::vector<fs::path> files;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return files;
}

}  // namespace jobmeter::node
