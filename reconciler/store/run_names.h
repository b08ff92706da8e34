#pragma once

// The names and resources that stored runs have, by which a mistyped rate or rule is noticed.

#include <set>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

bool was_ever_requested(const Database& database, const std::string& resource);

// Whether a run's requested resources, as JSON, fit the shell pattern. An empty name is for all.
bool has_run_with_request(const Database& database, const std::string& cluster,
                          const std::string& queue, const std::string& pattern);

struct RunNames {
  std::set<std::string, std::less<>> users;
  std::set<std::string, std::less<>> groups;
  std::set<std::string, std::less<>> accounts;  // Projects too.
  std::set<std::string, std::less<>> queues;
};
RunNames names_in_runs(const Database& database);

}  // namespace jobmeter
