#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

// The jobs that had events or node records when a reconcile began. A new run of such a job has to
// be matched with those. After enough queries to pay for it, their job numbers are read into
// memory, which saves a first load of logs 3%.
class JobsWithMore {
 public:
  JobsWithMore(const Database& database, std::int64_t cluster_id);

  bool may_include(std::string_view job_number);

 private:
  void load();

  const Database& database_;
  std::int64_t cluster_id_;
  Query probe_;
  std::int64_t probes_left_;
  std::optional<std::vector<std::uint32_t>> digests_;
};

}  // namespace jobmeter
