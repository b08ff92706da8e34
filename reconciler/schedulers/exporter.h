#pragma once

// Asks a scheduler's own database for its accounting.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/capacity.h"
#include "reconciler/model/listed_hosts.h"

namespace jobmeter {

struct ExportTarget {
  std::string cluster;  // As the scheduler's database calls it. Empty for the local one.
  std::string folder;   // Of the scheduler's programs. Empty to look for them.
};

// The database would answer, but with too little.
class ShortAnswers : public std::runtime_error {
 public:
  enum class Cause { kNoSuchCluster, kJobsAreHidden };

  ShortAnswers(Cause cause, const std::string& message)
      : std::runtime_error(message), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// A run that has started, and whose end is still to be heard of.
struct AwaitedRun {
  std::string job_id;
  std::int64_t start_time = 0;
  bool is_overdue = false;
};

// Each call throws std::runtime_error with the cause.
class ExportClient {
 public:
  virtual ~ExportClient() = default;

  // Throws ShortAnswers. If access cannot be checked, it only warns.
  virtual void check_access() = 0;

  // Writes a file that the scheduler's LogFormat reads. It has all the runs that started before
  // the period's end and had not ended at its beginning, and what has become of `awaited`.
  // Returns the latest end among them.
  virtual std::optional<std::int64_t> write(Period period, const std::vector<AwaitedRun>& awaited,
                                            const std::string& path) = 0;

  // The cluster's nodes, as they are now.
  virtual std::vector<ListedHost> list_hosts() = 0;

  // Those that reach into the period. `cluster` is the name that the exports have.
  virtual std::vector<Reservation> list_reservations(const std::string& cluster, Period period) = 0;
  virtual std::vector<Outage> list_outages(const std::string& cluster, Period period) = 0;
};

struct Exporter {
  std::string name;  // Of the program, and of the option and the config key that choose it.
  std::function<std::unique_ptr<ExportClient>(const ExportTarget&)> client;
};

}  // namespace jobmeter
