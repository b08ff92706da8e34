#pragma once

// A file system's report of who holds how much. Whatever cannot be used throws std::runtime_error,
// naming its line.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/items.h"

namespace jobmeter {

struct QuotaRow {
  std::size_t line = 0;
  std::string file_system;  // Or a pool of BeeGFS's. Empty if the report does not say.
  std::string fileset;      // Where GPFS has a row for each fileset that the owner has files in.
  std::optional<OwnerKind> kind;
  std::string id;
  std::string name;
  std::optional<std::int64_t> used_bytes;  // Nothing if the report marks it as unreliable.
  std::optional<std::int64_t> quota_bytes;
  std::optional<std::int64_t> files;
};

// Each gives nothing if the text is no report of that file system's.
using QuotaRows = std::vector<QuotaRow>;
std::optional<QuotaRows> gpfs_rows(std::string_view text);    // `mmrepquota -Y`
std::optional<QuotaRows> lustre_rows(std::string_view text);  // `lfs quota`
std::optional<QuotaRows> beegfs_rows(std::string_view text);  // Of version 7 or 8.

// Any of those.
std::optional<QuotaRows> quota_rows(std::string_view text);

// Which of a report's rows are to be billed, and as what.
struct QuotaChoice {
  std::string item;
  std::string date;
  std::optional<OwnerKind> owners;
  std::optional<std::string> file_system;
};

struct QuotaReadings {
  UsageRows rows;
  OwnerKind owners = OwnerKind::kGroup;
  std::vector<std::string> notes;  // Sentences on what was left out or added up.
};

QuotaReadings readings_of(const QuotaRows& rows, const QuotaChoice& choice);

}  // namespace jobmeter
