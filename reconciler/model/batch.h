#pragma once

// What the reading thread hands to the writing thread.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/figures/matching.h"
#include "reconciler/model/run.h"
#include "reconciler/schedulers/pbs/events.h"

namespace jobmeter {

// How far a file has been read.
struct Cursor {
  std::string file_state;  // Empty if the file is to be opened again even if it does not change.
  std::int64_t read_bytes = 0;
  std::int64_t read_digest = 0;
  std::int64_t resume_offset = 0;
  std::int64_t resume_line = 1;
};

struct Source {
  enum class Kind { kLog, kNodeRecords };

  std::string path;  // Absolute, or "-".
  Kind kind = Kind::kLog;
  bool named = false;  // By the user, rather than found in a folder.
  std::int64_t size = 0;
  std::string file_state;
  std::int64_t id = 0;
  std::optional<Cursor> cursor;
};

struct OddLine {
  enum class Verdict {
    kRejected,
    kSuspect,  // It was used.
  };

  Verdict verdict = Verdict::kRejected;
  Location location;
  std::int64_t column = 1;
  std::string reason;
  std::string text;
};

struct Notice {
  bool is_failure = false;
  std::string text;
};

struct Batch {
  std::size_t size() const {
    return runs.size() + events.size() + records.size() + odd_lines.size();
  }

  std::vector<std::int64_t> resumed;  // Sources that grew: a torn last line is read afresh.
  std::vector<Run> runs;
  std::vector<Event> events;
  std::vector<SpooledRecord> records;
  std::vector<OddLine> odd_lines;
  std::vector<Notice> notices;
  std::vector<std::pair<std::int64_t, Cursor>>
      finished;  // Only once all their facts are handed on.
  bool ends_transaction = false;
  std::int64_t file_bytes_read = 0;  // Since the first file, for the progress bar.
};

}  // namespace jobmeter
