#pragma once

// Turns a log's entries into runs, events and odd lines.

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "parsers/pbs/joiner.h"
#include "parsers/pbs/record.h"
#include "reconciler/model/batch.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

class PbsLogReader : public LogReader {
 public:
  explicit PbsLogReader(Batch& batch) : batch_(batch) {}

  std::optional<OpenEnd> read(const Source& source, bool resumes,
                              const NextLine& next_line) override;
  void flush() override;  // The S records that have met no end.

 private:
  struct OpenStart {
    LogEntry entry;
    std::int64_t source_id = 0;
  };

  void read_entry(LogEntry& entry, std::int64_t source_id);  // May move from `entry`.
  OpenEnd read_last_entry(LogEntry& entry, const Source& source);
  void read_job_record(const LogEntry& entry, const Record& record, std::int64_t source_id);
  void keep_start(const LogEntry& entry, std::string_view job_id, std::int64_t source_id);
  void store_start(const OpenStart& start);
  void forget_start_of(Run& run);
  void note(OddLine::Verdict verdict, const LogEntry& entry, std::int64_t source_id,
            std::size_t offset, std::string reason);

  Batch& batch_;
  // Nearly every S is soon followed by its E, and is then never parsed or stored.
  std::unordered_map<std::string, OpenStart> starts_;  // By job id.
  std::size_t start_bytes_ = 0;
  std::int64_t clock_readings_wanted_ = 200;
};

}  // namespace jobmeter
