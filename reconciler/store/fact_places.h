#pragma once

// Stored facts, by the file that they came from.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "reconciler/model/run.h"
#include "reconciler/store/database.h"

namespace jobmeter {

enum class FactKind : std::uint8_t { kRun, kEvent, kNodeRecord };
inline constexpr std::array kFactKinds = {FactKind::kRun, FactKind::kEvent, FactKind::kNodeRecord};

// A row of one of their tables.
struct FactPlace {
  std::int64_t id = 0;
  Location location;
};

std::int64_t last_fact_id(const Database& database, FactKind kind);

// It reads the whole table. Running totals, and runs that were pieced together, are left out.
void for_each_fact_of(const Database& database, FactKind kind,
                      const std::vector<std::int64_t>& source_ids,
                      const std::function<void(const FactPlace&)>& visit);

struct ForgottenFacts {
  std::int64_t runs = 0;
  std::int64_t node_records = 0;
  std::int64_t odd_lines = 0;
};

// Deletes all that came from a file, and marks its jobs and days as pending. The file counts as
// unread; its row stays, since closed invoices name it.
ForgottenFacts delete_facts_of(Database& database, std::int64_t source_id);

// Call within a DryRun. Notes what came from a file, until the DryRun ends.
void remember_facts_of(Database& database, std::int64_t source_id);

struct LostFacts {
  std::int64_t runs = 0;
  std::int64_t node_records = 0;
  std::string first_job_id;
};

// A run is not missing if its job has one that covers the same time, whatever their figures.
LostFacts remembered_facts_now_missing(const Database& database, std::int64_t source_id);

struct KnownFile {
  std::int64_t source_id = 0;
  std::int64_t cluster_id = 0;
  std::string path;
  bool holds_node_records = false;
  std::string logged_cluster;  // If its records name one.
};

// An entry for each cluster that the file was read for.
std::vector<KnownFile> files_at(const Database& database, const std::string& path);

}  // namespace jobmeter
