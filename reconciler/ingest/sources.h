#pragma once

#include <string>
#include <vector>

#include "reconciler/ingest/batch.h"

namespace jobmeter {

struct FoundSources {
  std::vector<Source> sources;
  std::vector<std::string> failures;
};

// The files that the paths name or hold, logs first, each folder in order of name. Files that
// belong to `database` are left out.
FoundSources find_sources(const std::vector<std::string>& log_paths,
                          const std::vector<std::string>& record_paths,
                          const std::string& database);

}  // namespace jobmeter
