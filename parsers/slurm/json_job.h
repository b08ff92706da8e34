#pragma once

// Turns one job of `sacct --json` into the rows that `sacct --parsable2 --noconvert` has for it.
// The members are those of Slurm 21.08 to 26.05.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/slurm/row_joiner.h"

namespace jobmeter {

// Slurm's own limit, MaxStepCount, is 40,000 unless a site raises it.
inline constexpr std::size_t kMostJsonSteps = 1'000'000;

// The values in an object, by their paths from it: "time/limit/number".
class JsonMembers {
 public:
  // The entries of a list get blanks between them.
  void add(std::string_view path, std::string_view value);
  void clear();
  bool is_too_long() const { return is_too_long_; }

  std::string_view text(std::string_view path) const;  // Empty if it is missing or null.
  // The text of a plain number, or of one that is written as {set, infinite, number}.
  std::string_view number(std::string_view path) const;

 private:
  std::vector<std::pair<std::string, std::string>> values_;
  std::size_t bytes_ = 0;
  bool is_too_long_ = false;
};

class JsonJob {
 public:
  explicit JsonJob(Position start) : start_(start) {}

  // Paths begin at the job, and do not show lists.
  void add(std::string_view path, std::string_view value);
  void end_object(std::string_view path);

  std::string_view cluster() const { return job_.text("cluster"); }

  // The job's row, and then those of its steps.
  void hand_on(const std::function<void(const ExportEntry&)>& on_entry) const;

 private:
  struct CpuTime {
    std::int64_t seconds = 0;
    std::int64_t microseconds = 0;  // Often more than a second.
  };

  // Small, as all of a job's steps are kept until the job has been read.
  struct Step {
    const char* id = nullptr;
    bool is_running = false;
    bool has_exit_code = false;
    std::int64_t cpu_ms = 0;
    std::int64_t elapsed_s = -1;  // Each is negative if it is unknown.
    std::int64_t polled_cpu_ms = -1;
    std::int64_t peak_memory_bytes = -1;
  };

  void end_step();
  void add_tres(std::vector<std::string>& list);
  std::string job_id() const;
  void fill_job_entry(const std::string& id, ExportEntry& entry) const;

  Position start_;
  JsonMembers job_;
  JsonMembers step_;
  JsonMembers tres_;
  std::vector<std::string> allocated_;
  std::vector<std::string> requested_;
  std::size_t tres_bytes_ = 0;
  std::string energy_j_;
  Step next_step_;
  std::vector<Step> steps_;
  CpuTime total_;
  CpuTime user_;
  CpuTime system_;
  bool is_too_long_ = false;
};

}  // namespace jobmeter
