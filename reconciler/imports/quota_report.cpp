#include "reconciler/imports/quota_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "reconciler/imports/quota_text.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

using ChosenRows = std::vector<const QuotaRow*>;

// Files that belong to no project, and the system's own.
bool is_roots(const QuotaRow& row) {
  return row.name == "root" || (row.id == "0" && row.name == "0");
}

std::vector<std::string> file_systems_of(const ChosenRows& rows) {
  std::set<std::string> names;
  for (const QuotaRow* row : rows) {
    if (!row->file_system.empty()) names.insert(row->file_system);
  }
  return {names.begin(), names.end()};
}

// A row that is there twice, as when two reports are in one file, must not count twice.
ChosenRows rows_to_use(const QuotaRows& rows, const std::optional<std::string>& file_system) {
  using Text = std::string_view;
  std::map<std::tuple<Text, Text, std::optional<OwnerKind>, Text, Text>, const QuotaRow*> seen;
  ChosenRows chosen;
  for (const QuotaRow& row : rows) {
    const auto [first, is_new] =
        seen.try_emplace({row.file_system, row.fileset, row.kind, row.id, row.name}, &row);
    if (is_new) chosen.push_back(&row);
    if (first->second->used_bytes != row.used_bytes) {
      throw line_error(row.line, fmt::format("'{}' has another size on line {}; a file may hold "
                                             "only one day's report",
                                             row.name, first->second->line));
    }
  }
  if (!file_system) return chosen;
  const std::vector<std::string> all = file_systems_of(chosen);
  std::erase_if(chosen, [&](const QuotaRow* row) { return row->file_system != file_system; });
  if (!chosen.empty()) return chosen;
  throw std::runtime_error(fmt::format("the report has nothing on '{}'{}", *file_system,
                                       all.empty() ? "" : ", only on " + first_few(all)));
}

std::string plural_of(OwnerKind kind) {
  return kind == OwnerKind::kAccount ? "filesets or projects" : name_of(kind) + std::string("s");
}

// A job without an account goes to its group, so groups come first.
OwnerKind kind_to_bill(const ChosenRows& rows, std::optional<OwnerKind> wanted,
                       std::vector<std::string>& notes) {
  std::vector<OwnerKind> kinds;
  for (const OwnerKind kind : {OwnerKind::kGroup, OwnerKind::kAccount, OwnerKind::kUser}) {
    if (std::ranges::count(rows, std::optional(kind), &QuotaRow::kind) > 0) kinds.push_back(kind);
  }
  if (kinds.empty()) return wanted.value_or(OwnerKind::kGroup);
  const OwnerKind billed = wanted.value_or(kinds.front());
  std::vector<std::string> others;
  for (const OwnerKind kind : kinds) {
    if (kind != billed) others.push_back(plural_of(kind));
  }
  if (others.size() == kinds.size()) {
    throw std::runtime_error(fmt::format("the report has no {}, only {}", plural_of(billed),
                                         fmt::join(others, " and ")));
  }
  if (!others.empty()) {
    notes.push_back(fmt::format(
        "Only the report's {} are billed, as its {} count the same bytes; --owners chooses.",
        plural_of(billed), fmt::join(others, " and ")));
  }
  return billed;
}

void add_count(std::optional<std::int64_t>& sum, std::optional<std::int64_t> part,
               const QuotaRow& row) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
  if (sum > kMostBytes) throw line_error(row.line, "the owner's rows add up to over an exbibyte");
}

std::vector<UserShare> shares_in(const ChosenRows& rows, const QuotaChoice& choice) {
  std::map<std::pair<std::string_view, std::string_view>, Reading> sums;
  for (const QuotaRow* row : rows) {
    if (row->kind != OwnerKind::kUser || row->fileset.empty() || !(row->used_bytes > 0)) continue;
    Reading& sum = sums.try_emplace({row->fileset, row->name}, Reading{.used_bytes = 0, .files = 0})
                       .first->second;
    add_count(sum.used_bytes, row->used_bytes, *row);
    add_count(sum.files, row->files, *row);
  }
  std::vector<UserShare> shares;
  shares.reserve(sums.size());
  for (const auto& [whose, sum] : sums) {
    shares.push_back({choice.item, choice.date, std::string(whose.first), std::string(whose.second),
                      sum.used_bytes.value_or(0), sum.files});
  }
  return shares;
}

}  // namespace

std::optional<QuotaRows> quota_rows(std::string_view text) {
  for (const auto rows_of : {gpfs_rows, lustre_rows, beegfs_rows}) {
    if (auto rows = rows_of(text)) return rows;
  }
  return std::nullopt;
}

QuotaReadings readings_of(const QuotaRows& rows, const QuotaChoice& choice) {
  const ChosenRows chosen = rows_to_use(rows, choice.file_system);
  QuotaReadings found;
  found.owners = kind_to_bill(chosen, choice.owners, found.notes);
  if (const auto names = file_systems_of(chosen); names.size() > 1) {
    found.notes.push_back(
        fmt::format("The sizes on {} are added up; --file-system chooses one.", first_few(names)));
  }
  std::map<std::string_view, Reading> by_owner;
  bool has_roots = false;
  for (const QuotaRow* row : chosen) {
    if (row->kind.value_or(found.owners) != found.owners) continue;
    has_roots = has_roots || (is_roots(*row) && row->used_bytes != 0);
    const Reading none{choice.item, choice.date, {found.owners, row->name}, 0, std::nullopt, 0};
    // Root's row stays, as nothing, since it shows that the day was read.
    Reading& sum = by_owner.try_emplace(row->name, none).first->second;
    if (is_roots(*row) || (row->used_bytes == 0 && !row->quota_bytes && !(row->files > 0)))
      continue;
    if (sum.holds_nothing()) sum.quota_bytes = 0;
    add_count(sum.used_bytes, row->used_bytes, *row);
    add_count(sum.quota_bytes, row->quota_bytes, *row);
    add_count(sum.files, row->files, *row);
  }
  if (has_roots) found.notes.emplace_back("What belongs to root, or to id 0, is billed to nobody.");
  found.rows.readings.reserve(by_owner.size());
  for (auto& [name, reading] : by_owner) found.rows.readings.push_back(std::move(reading));
  if (found.owners == OwnerKind::kAccount) found.rows.shares = shares_in(chosen, choice);
  return found;
}

}  // namespace jobmeter
