#pragma once

// From the programs that a run's nodes saw to the name of its application.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/node_record.h"

namespace jobmeter {

// Summed over the records, the most CPU time first.
ProgramTimes programs_in(std::span<const NodeRecord* const> records);

struct ApplicationRule {
  std::string pattern;  // With the shell's wildcards, in any case. See fits().
  std::string application;

  // A pattern that has a slash, or begins with a star, is for the path. Any other is for the file's
  // name.
  bool fits(const std::string& path) const;
  bool operator==(const ApplicationRule&) const = default;
};

using ApplicationRules = std::vector<ApplicationRule>;

// They come after the site's. Raise kDerivationVersion with a change.
const ApplicationRules& built_in_application_rules();

struct NamedProgram {
  std::string application;
  const ApplicationRule* rule = nullptr;  // Null if it goes by the file's name.
};

NamedProgram name_program(const ApplicationRules& site_rules, const std::string& path);

}  // namespace jobmeter
