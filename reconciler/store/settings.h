#pragma once

// Settings of the site and of its clusters, and who changed them.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/billing/decision.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// `cluster_id` is none for a setting of the site.
void note_setting_change(Database& database, std::optional<std::int64_t> cluster_id,
                         const std::string& name, const std::optional<std::string>& old_value,
                         const std::string& value, const Signature& signature);

// The signature of the last change to that setting, or to any if `name` is none.
std::optional<Signature> last_setting_change(const Database& database,
                                             std::optional<std::int64_t> cluster_id,
                                             const std::optional<std::string>& name = std::nullopt);

void save_cluster_settings(Database& database, const Cluster& cluster);

// Gives its runs their new keys too.
void rename_cluster(Database& database, const Cluster& cluster, const std::string& name);

// Gives each run the date on which it ended in the database's calendar.
void date_runs_again(Database& database);

std::int64_t count_runs_metered_by(const Database& database, const Cluster& cluster,
                                   const std::string& meter);

struct ClusterExtent {
  std::int64_t runs = 0;
  std::optional<std::int64_t> first_end;
  std::optional<std::int64_t> last_end;
};

ClusterExtent extent_of(const Database& database, const Cluster& cluster);

}  // namespace jobmeter
