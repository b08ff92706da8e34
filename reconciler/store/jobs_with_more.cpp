#include "reconciler/store/jobs_with_more.h"

#include <algorithm>

#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kRowsReadPerProbe = 8;

std::uint32_t job_digest(std::string_view job_number) {
  return static_cast<std::uint32_t>(digest_of(job_number));
}

}  // namespace

JobsWithMore::JobsWithMore(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      probe_(database,
             "SELECT 1 FROM event WHERE cluster_id = ?1 AND job_number = ?2 UNION ALL "
             "SELECT 1 FROM node_record WHERE cluster_id = ?1 AND job_number = ?2") {
  Query rows(database,
             "SELECT ifnull((SELECT max(rowid) FROM event), 0) + "
             "ifnull((SELECT max(id) FROM node_record), 0)");
  probes_left_ = *rows.single<std::int64_t>() / kRowsReadPerProbe;
}

bool JobsWithMore::may_include(std::string_view job_number) {
  if (!digests_ && probes_left_-- == 0) load();
  if (digests_) return std::ranges::binary_search(*digests_, job_digest(job_number));
  return probe_.with(cluster_id_, job_number).single<int>().has_value();
}

void JobsWithMore::load() {
  Query numbers(database_,
                "SELECT DISTINCT job_number FROM event WHERE cluster_id = ?1 UNION ALL "
                "SELECT DISTINCT job_number FROM node_record WHERE cluster_id = ?1");
  numbers.with(cluster_id_);
  digests_.emplace();
  for (std::string_view number; numbers.next(number);) digests_->push_back(job_digest(number));
  std::ranges::sort(*digests_);
}

}  // namespace jobmeter
