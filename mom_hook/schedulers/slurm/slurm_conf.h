#pragma once

// slurm.conf, cgroup.conf and gres.conf, read as Slurm reads them.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace jobmeter::node {

class SlurmConf {
 public:
  using Line = std::map<std::string, std::string>;
  // The text of each file that a path or a pattern names.
  using Reader = std::function<std::vector<std::string>(const std::filesystem::path&)>;

  // Follows `Include`. A file that is absent says nothing.
  SlurmConf(const std::filesystem::path& file, const Reader& read);
  explicit SlurmConf(const std::filesystem::path& file);

  bool was_found() const { return was_found_; }

  // Keys are in lower case here, and in any case in the file.
  std::vector<std::string> all(const std::string& key) const;
  std::optional<std::string> last(const std::string& key) const;

  // Whether the key's value is a list that has `word`, in lower case, with or without "KIND/".
  bool lists(const std::string& key, std::string_view word) const;

  // The paths or patterns of Prolog, Epilog or TaskProlog, made absolute.
  std::vector<std::filesystem::path> scripts(const std::string& key) const;

  // `nodes`, with the NodeHostname and NodeAddr of each that has one.
  std::set<std::string> with_other_names(std::set<std::string> nodes) const;

  // The lines whose NodeName includes `node`, and those without one.
  std::vector<Line> lines_for(const std::string& node) const;

  // From the node's line, or from a line for DEFAULT above it. Empty if there is none.
  std::string node_setting(const std::string& node, const std::string& key) const;

 private:
  void add_file(const std::filesystem::path& file, const Reader& read, int depth);

  std::filesystem::path folder_;
  std::vector<Line> lines_;
  bool was_found_ = false;
};

// Whether the Prolog runs on every node of a job as it starts, and not only before a step.
// That can depend on Slurm's release, which only a live node can tell.
bool runs_prolog_at_start(const SlurmConf& conf, bool is_live);

// The files that a pattern names, sorted.
std::vector<std::filesystem::path> files_matching(const std::filesystem::path& pattern);

}  // namespace jobmeter::node
