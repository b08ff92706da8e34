#pragma once

// Turns sacct's output, or a jobcomp file, into runs, events and odd lines.

#include <set>
#include <string>

#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

class SlurmExportReader : public LogReader {
 public:
  explicit SlurmExportReader(Batch& batch) : batch_(batch) {}

  std::optional<OpenEnd> read(const Source& source, bool resumes,
                              const NextLine& next_line) override;
  void flush() override {}  // Nothing is kept beyond the end of a file.

 private:
  class FileReader;

  Batch& batch_;
  std::set<std::string_view> warnings_;  // Each is given once, however many files it is true of.
};

}  // namespace jobmeter
