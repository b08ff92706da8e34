#pragma once

// What would bring a node to the wanted state. Making a plan changes nothing, and a node that is in
// that state gets an empty one: --dry-run, running install twice and doctor all rest on this.

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "mom_hook/setup/target.h"

namespace jobmeter::node::setup {

struct Step {
  std::string description;
  std::function<void()> apply;
};

class Plan {
 public:
  explicit Plan(const Target& node) : target(node) {}

  void add(std::string description, std::function<void()> apply);
  void run(const std::vector<std::string>& argv);

  // Each of these adds a step only if there is something to change, and returns whether it did.

  // A file of ours. It replaces whatever has that name.
  bool write(const fs::path& path, const std::string& text, mode_t mode);
  // A file of the site's. It keeps its owner and mode, and a link to it stays a link.
  bool edit(const fs::path& path, const FileText& text, const std::string& change);
  bool remove(const fs::path& path);

  const Target& target;
  std::vector<Step> steps;
  std::vector<std::string> notes;         // What the administrator has to know.
  std::vector<std::string> instructions;  // Lines on what is left to the administrator.
};

// Copies a file or a link with its owner, mode and time. `to` is replaced atomically.
void clone_entry(const fs::path& from, const fs::path& to);
void replace_with_link(const fs::path& link, const fs::path& linked);

}  // namespace jobmeter::node::setup
