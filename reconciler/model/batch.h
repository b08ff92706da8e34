#pragma once

// What the reading thread hands to the writing thread.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/figures.h"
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
  std::optional<std::string> trouble;  // Why the file is not whole.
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
  bool is_complete = false;    // Nothing more will be written to it.
  bool was_asked_for = false;  // It is no file, but what the scheduler's own database answered.
  std::int64_t id = 0;
  std::optional<Cursor> cursor;
  // These stay as they were at its first reading, so that its runs keep their keys.
  std::string zone;  // Of any local times in it.
  std::string
      logged_cluster;  // Whose records to take, if it names clusters. Empty for the first one's.
  std::string field_list;  // Its columns, if it has no header.
};

// What is known of the files of past days in a folder of node records, all of which have been read.
// While the note is valid, those files need not be looked up one by one.
struct FolderNote {
  std::string last_name;
  std::uint64_t listing_digest = 0;  // Sums over the files: of name and inode, and of file_state.
  std::uint64_t states_digest = 0;
  std::int64_t last_modified_time = 0;
  std::int64_t checked_time = 0;  // When their states were last compared.
  bool is_saved = false;
};
using FolderNotes = std::map<std::string, FolderNote>;  // By path.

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

// A record is large, and changes hands several times before it is stored.
using BatchRecords = std::vector<std::unique_ptr<SpooledRecord>>;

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
  // The job whose end the line should have given, and the time of that end, give or take a day.
  std::optional<std::string> job_id;
  std::optional<std::int64_t> about_time;
  bool is_erased = false;  // Its text and its reason are not to be stored.
};

struct FileRemark {
  enum class Kind {
    kWarning,
    kOtherCluster,  // It has records of the cluster that `text` names, which were left out.
    kPassedOver,    // The file is no log.
    kFailure,       // The file was not read to its end.
  };

  std::int64_t source_id = 0;
  Kind kind = Kind::kWarning;
  std::string text;
};

// One moment, as the server's wall clock showed it and in epoch seconds.
struct ClockReading {
  std::int64_t wall_clock = 0;
  std::int64_t time = 0;
};

// A run of a batch whose node records are in that batch too. See loading/early_matching.h.
struct EarlyMatch {
  std::size_t run = 0;
  std::size_t first_record = 0;
  std::size_t record_count = 0;
  Figures figures;
};

using FinishedSources = std::vector<std::pair<std::int64_t, Cursor>>;

struct Batch {
  std::size_t size() const {
    return runs.size() + events.size() + records.size() + odd_lines.size();
  }

  std::vector<std::int64_t> resumed;  // Sources that grew: a torn last line is read afresh.
  std::vector<std::int64_t>
      restarted;  // Sources that were read before, and are read from the start.
  std::vector<Run> runs;
  std::vector<Event> events;
  BatchRecords records;
  std::vector<EarlyMatch> matches;  // In the order of their runs.
  std::vector<OddLine> odd_lines;
  std::vector<FileRemark> remarks;
  std::vector<ClockReading> clock_readings;  // A few, to tell the log's time zone by.
  FinishedSources finished;                  // Only once all their facts are handed on.
  std::int64_t next_day_time = 0;  // The node records still to come are from files of this day on.
  std::int64_t file_bytes_read = 0;  // Since the first file, for the progress bar.
};

}  // namespace jobmeter
