#pragma once

// Notices when two copies of a file differ. One changed byte can give a run another id or start,
// so that the damaged run is not merged with the right one, and both would be billed.

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reconciler/store/fact_places.h"
#include "reconciler/store/sources.h"

namespace jobmeter {

struct CopyDifference {
  std::string read;    // The path of the file that was read now.
  std::string stored;  // The path of the file that it differs from, which may be the same path.
  std::string where;

  std::string sentence() const;
};

class CopyCheck {
 public:
  // Unless `logs_only_grow`, one copy of a log may rightly have runs that another lacks.
  CopyCheck(const Database& database, std::int64_t cluster_id, bool logs_only_grow);

  // Call these with the result of storing each fact.
  void restarted(std::int64_t source_id) { readings_.try_emplace(source_id); }
  void added(FactKind kind, Location read);
  void repeated(FactKind kind, Location read, const FactPlace& stored);
  void contradicted(std::string_view job_id, Location read, Location stored);
  void rejected(Location read);
  void finished(std::int64_t source_id);

  // Returns what differs, and drops the rejects of a file of which a whole copy was read. Call
  // after runs have been pieced together, which leaves only the events that still count.
  std::vector<CopyDifference> finish();

 private:
  using FilePair = std::pair<std::int64_t, std::int64_t>;  // As read now, and as stored before.

  // Of a file that was read from its start.
  struct Reading {
    std::array<std::int64_t, kFactKinds.size()> first_new_line = {INT64_MAX, INT64_MAX, INT64_MAX};
    bool has_rejects = false;
  };

  void note_overlap(Location read, Location stored);
  void find_unrepeated_facts(FactKind kind);

  const Database& database_;
  SourceTable sources_;
  bool logs_only_grow_;
  std::unordered_map<std::int64_t, Reading> readings_;
  std::set<FilePair> overlaps_;
  std::set<FilePair> copies_;  // They have some fact on the same line.
  std::array<std::int64_t, kFactKinds.size()> last_ids_{};
  std::array<std::vector<bool>, kFactKinds.size()> repeated_ids_;
  std::map<FilePair, std::string> differences_;  // The first of each pair.
};

}  // namespace jobmeter
