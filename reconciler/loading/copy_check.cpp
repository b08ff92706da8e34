#include "reconciler/loading/copy_check.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {

std::string CopyDifference::sentence() const {
  return read == stored
             ? fmt::format("{} differs from what was read from it before, {}", read, where)
             : fmt::format("{} differs from {} {}", read, stored, where);
}

CopyCheck::CopyCheck(const Database& database, std::int64_t cluster_id, bool logs_only_grow)
    : database_(database), sources_(database, cluster_id), logs_only_grow_(logs_only_grow) {
  for (const FactKind kind : kFactKinds)
    last_ids_[static_cast<std::size_t>(kind)] = last_fact_id(database, kind);
}

void CopyCheck::added(FactKind kind, Location read) {
  const auto reading = readings_.find(read.source_id);
  if (reading == readings_.end()) return;
  std::int64_t& first = reading->second.first_new_line[static_cast<std::size_t>(kind)];
  first = std::min(first, read.line);
}

void CopyCheck::repeated(FactKind kind, Location read, const FactPlace& stored) {
  note_overlap(read, stored.location);
  if (!readings_.contains(read.source_id)) return;
  if (read.line == stored.location.line) copies_.emplace(read.source_id, stored.location.source_id);
  std::vector<bool>& ids = repeated_ids_[static_cast<std::size_t>(kind)];
  const auto id = static_cast<std::size_t>(stored.id);
  if (id >= ids.size()) ids.resize(id + 1);
  ids[id] = true;
}

void CopyCheck::contradicted(std::string_view job_id, Location read, Location stored) {
  note_overlap(read, stored);
  differences_.try_emplace({read.source_id, stored.source_id},
                           fmt::format("in job {}, on line {}", job_id, read.line));
}

void CopyCheck::rejected(Location read) {
  if (const auto reading = readings_.find(read.source_id); reading != readings_.end())
    reading->second.has_rejects = true;
}

void CopyCheck::finished(std::int64_t source_id) {
  const auto copy = copies_.lower_bound({source_id, 0});
  if (copy == copies_.end() || copy->first != source_id) readings_.erase(source_id);
}

void CopyCheck::note_overlap(Location read, Location stored) {
  if (read.source_id != stored.source_id &&
      overlaps_.emplace(read.source_id, stored.source_id).second) {
    sources_.note_overlap(read.source_id, stored.source_id);
  }
}

// A copy that merely has more or fewer lines at its end does not differ, and nor does one that
// lacks a fact.
void CopyCheck::find_unrepeated_facts(FactKind kind) {
  const auto index = static_cast<std::size_t>(kind);
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>>
      doubted;  // Its copy, and that one's end.
  for (const auto& [read, stored] : copies_) {
    if (readings_.at(read).first_new_line[index] <= sources_.resume_line_of(stored)) {
      doubted[stored] = {read, sources_.resume_line_of(read).value_or(0)};
    }
  }
  if (doubted.empty()) return;
  std::vector<std::int64_t> files;
  files.reserve(doubted.size());
  for (const auto& [stored, copy] : doubted) files.push_back(stored);
  const std::vector<bool>& repeated = repeated_ids_[index];
  for_each_fact_of(database_, kind, files, [&](const FactPlace& fact) {
    const auto [stored, line] = fact.location;
    const auto [read, end_line] = doubted.at(stored);
    const bool is_new = read == stored && fact.id > last_ids_[index];
    const bool is_repeated =
        fact.id < std::ssize(repeated) && repeated[static_cast<std::size_t>(fact.id)];
    if (is_new || is_repeated || line > end_line) return;
    differences_.try_emplace({read, stored}, fmt::format("around line {}", line));
  });
}

std::vector<CopyDifference> CopyCheck::finish() {
  for (const FactKind kind : kFactKinds) {
    if (logs_only_grow_ || kind == FactKind::kNodeRecord) find_unrepeated_facts(kind);
  }
  for (const auto& [read, stored] : copies_) {
    if (read == stored || readings_.at(read).has_rejects || differences_.contains({read, stored}))
      continue;
    sources_.forget_rejects(stored, sources_.resume_line_of(read).value_or(0));
  }
  std::vector<CopyDifference> found;
  found.reserve(differences_.size());
  for (const auto& [files, where] : differences_)
    found.push_back({sources_.path_of(files.first), sources_.path_of(files.second), where});
  return found;
}

}  // namespace jobmeter
