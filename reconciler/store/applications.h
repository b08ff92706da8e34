#pragma once

// The site's rules for applications, and the programs that runs are named after.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/figures/applications.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

ApplicationRules read_application_rules(const Database& database);
void replace_application_rules(Database& database, const ApplicationRules& rules);

// Applies the rules anew. Returns how many runs that gave another application.
std::int64_t name_programs_again(Database& database);

class ProgramTable {
 public:
  explicit ProgramTable(const Database& database);

  // Adds the program, with its application, if it is new.
  std::int64_t id_of(const std::string& path);

 private:
  ApplicationRules rules_;
  Query find_;
  Query insert_;
};

// Empty if there is no such program.
std::string application_of_program(const Database& database, std::int64_t id);

struct ProgramUse {
  std::string path;
  std::string application;
  std::optional<std::string> pattern;  // Of the rule that fits it.
  std::int64_t runs = 0;
  std::int64_t users = 0;
  std::optional<std::int64_t> core_s;
};

// Of the runs that ended in the period, the most core time first.
std::vector<ProgramUse> use_by_program(const Database& database, Period ended);

}  // namespace jobmeter
