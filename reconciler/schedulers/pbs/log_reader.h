#pragma once

// Turns a log's entries into runs, events and odd lines.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "parsers/pbs/joiner.h"
#include "parsers/pbs/record.h"
#include "reconciler/model/batch.h"

namespace jobmeter {

// The start of a line that is too long to keep whole.
std::string excerpt_of(std::string_view text);

class LogReader {
 public:
  explicit LogReader(Batch& batch) : batch_(batch) {}

  // Returns false for an entry that may grow and is of no use yet. May move from `entry`.
  bool read(LogEntry& entry, std::int64_t source_id);

  // Puts the S records that have met no end into the batch. Due before any cursor is saved.
  void flush_starts();

 private:
  struct OpenStart {
    LogEntry entry;
    std::int64_t source_id = 0;
  };

  bool read_unfinished(const LogEntry& entry, std::int64_t source_id);
  void read_job_record(const LogEntry& entry, const Record& record, std::int64_t source_id);
  bool reject_if_run_together(const LogEntry& entry, const Record& record, std::string_view account,
                              std::int64_t source_id);
  void hold_start(LogEntry& entry, std::string job_id, std::int64_t source_id);
  void store_start(const OpenStart& start);
  void forget_start_of(const Run& run);
  void note(OddLine::Verdict verdict, const LogEntry& entry, std::int64_t source_id,
            std::size_t offset, std::string reason);

  Batch& batch_;
  // Nearly every S is soon followed by its E, and is then never parsed or stored.
  std::unordered_map<std::string, OpenStart> starts_;
  std::size_t start_bytes_ = 0;
};

}  // namespace jobmeter
