#pragma once

// What the reading thread hands to the writing thread.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/run.h"
#include "schema/node_record.h"

namespace jobmeter {

// How far a file has been read.
struct Cursor {
  std::string file_state;  // Empty if the file is to be opened again even if it does not change.
  std::int64_t read_bytes = 0;
  std::int64_t read_digest = 0;
  std::int64_t resume_offset = 0;
  std::int64_t resume_line = 1;
  int reader = kReaderVersion;
};

struct Source {
  enum class Kind { kLog, kNodeRecords };
  enum class Origin {
    kFolder,
    kNamed,       // By the user.
    kRemembered,  // By the database. It is read only if it is still the file that it was.
  };

  std::string path;  // Absolute, or "-".
  Kind kind = Kind::kLog;
  Origin origin = Origin::kFolder;
  std::int64_t size = 0;
  std::string file_state;
  std::int64_t id = 0;
  std::optional<Cursor> cursor;
};

// A log record that makes or shapes a run only together with others.
struct Event {
  std::string text;
  Location location;
  std::string job_id;
};

struct SpooledRecord {
  NodeRecord record;
  Location location;
  std::int64_t id = 0;  // In the database.
};

// The start of a line that is too long to keep whole.
inline std::string excerpt_of(std::string_view text) {
  constexpr std::size_t kLongestKeptBytes = 64 << 10;
  return std::string(text.substr(0, kLongestKeptBytes));
}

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
  std::string path;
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
