#include "reconciler/schedulers/slurm/sacct.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "parsers/slurm/values.h"
#include "reconciler/schedulers/delimiter.h"
#include "reconciler/schedulers/slurm/access_check.h"
#include "reconciler/schedulers/slurm/export_check.h"
#include "reconciler/schedulers/slurm/node_list.h"
#include "reconciler/schedulers/slurm/programs.h"
#include "reconciler/schedulers/slurm/reservations.h"

namespace jobmeter {
namespace {

// Adds one answer to a file. sacct does not notice a full disk, so it is not left to write there.
class AnswerFile {
 public:
  explicit AnswerFile(const std::string& path) : path_(path), file_(path, std::ios::app) {}

  void add(std::string_view bytes) {
    if (line_count_ == 0) header_.append(bytes.substr(0, bytes.find('\n')));
    line_count_ += std::ranges::count(bytes, '\n');
    last_byte_ = bytes.back();
    if (!file_.write(bytes.data(), std::ssize(bytes)).flush())
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }

  // Status 0 does not vouch for an answer. But sacct also calls harmless leftovers in slurm.conf
  // errors, so only a complaint about the database counts, and only against an empty answer.
  void check_whole(const std::string& complaints) const {
    if (last_byte_ == '\0') throw std::runtime_error("it printed nothing, not even its header");
    if (!header_.starts_with("JobID"))
      throw std::runtime_error("it printed something other than its accounting");
    if (last_byte_ != '\n') throw std::runtime_error("its answer was cut short");
    if (line_count_ > 1) return;
    for (const char* word : {"DBD_", "database", "slurmdbd:"}) {
      if (const std::size_t at = complaints.find(word); at != complaints.npos) {
        const std::size_t begin = complaints.rfind('\n', at) + 1;
        throw std::runtime_error(complaints.substr(begin, complaints.find('\n', at) - begin));
      }
    }
  }

 private:
  std::string path_;
  std::ofstream file_;
  std::string header_;
  std::int64_t line_count_ = 0;
  char last_byte_ = '\0';
};

struct ListedRun {
  std::string job_id;
  std::int64_t start_time = 0;
  std::optional<std::int64_t> end_time;
};

void for_each_listed_run(const std::string& path,
                         const std::function<void(const ListedRun&)>& visit) {
  RowJoiner joiner(std::nullopt, [&](const ExportEntry& entry) {
    if (!entry.row) return;
    const auto id = parse_slurm_job_id((*entry.row)[Field::kJobId]);
    const auto start = parse_integer((*entry.row)[Field::kStart]);
    const auto end = parse_integer((*entry.row)[Field::kEnd]);
    if (!id || !id->step.empty() || id->is_task_list || start <= 0 || start >= kLatestTime) return;
    visit({std::string(id->job), *start, end >= start && end < kLatestTime ? end : std::nullopt});
  });
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) joiner.add({line});
  joiner.finish();
}

class SacctClient : public ExportClient {
 public:
  explicit SacctClient(const ExportTarget& target)
      : cluster_(target.cluster), programs_(target.folder) {}

  void check_access() override { check_slurm_access(programs_, cluster_); }

  std::optional<std::int64_t> write(Period period, const std::vector<AwaitedRun>& awaited,
                                    const std::string& path) override {
    delimiter_ = fresh_delimiter();
    std::filesystem::remove(path);
    // These states choose by start and end alone. Without them, slurmdbd leaves out a job that was
    // held while it ran.
    ask(period, "--state=R,S", path);

    std::map<std::pair<std::string, std::int64_t>, bool> unheard;  // Whether each is overdue.
    for (const AwaitedRun& run : awaited) unheard[{run.job_id, run.start_time}] = run.is_overdue;
    std::vector<ListedRun> wanted;
    std::optional<std::int64_t> latest_end;
    for_each_listed_run(path, [&](const ListedRun& run) {
      const auto found = unheard.find({run.job_id, run.start_time});
      if (found != unheard.end() && (run.end_time || !found->second)) unheard.erase(found);
      latest_end = std::max(latest_end, run.end_time);
      // sacct leaves out the steps that lie outside the period, and their CPU time with them.
      if (run.end_time && (run.start_time <= period.begin || run.end_time >= period.end))
        wanted.push_back(run);
    });
    // A saved export may have given the start in the wrong zone.
    for (const auto& [run, is_overdue] : unheard)
      wanted.push_back({run.first, run.second - kDayS, std::time(nullptr)});
    ask_by_id(wanted, path);
    return latest_end;
  }

  std::vector<ListedHost> list_hosts() override {
    std::vector<std::string> argv = {"sinfo"};
    argv.insert(argv.end(), kSinfoArguments.begin(), kSinfoArguments.end());
    if (!cluster_.empty()) argv.push_back("--clusters=" + cluster_);
    try {
      return parse_sinfo(programs_.output_of(std::move(argv)));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("sinfo: {}", error.what()));
    }
  }

  std::vector<Reservation> list_reservations(const std::string& cluster, Period period) override {
    return reservations_by_sacctmgr(programs_, cluster, period);
  }

  std::vector<Outage> list_outages(const std::string& cluster, Period period) override {
    return outages_by_sacctmgr(programs_, cluster, period);
  }

 private:
  void ask_by_id(const std::vector<ListedRun>& runs, const std::string& path) {
    constexpr std::size_t kJobsAtOnce = 1000;
    for (std::size_t first = 0; first < runs.size(); first += kJobsAtOnce) {
      Period whole{INT64_MAX, 0};
      std::vector<std::string_view> ids;
      for (std::size_t i = first; i < std::min(first + kJobsAtOnce, runs.size()); ++i) {
        whole = {std::min(whole.begin, runs[i].start_time - 1),
                 std::max(whole.end, runs[i].end_time.value() + 1)};
        ids.push_back(runs[i].job_id);
      }
      ask(whole, fmt::format("--jobs={}", fmt::join(ids, ",")), path);
    }
  }

  void ask(Period period, const std::string& choice, const std::string& path) {
    try {
      ask_for_fields(period, choice, path);
    } catch (const std::runtime_error& error) {
      if (fields_ == kSacctFields ||
          std::string_view(error.what()).find("Invalid field") == std::string::npos)
        throw;
      fields_ = kSacctFields;
      ask_for_fields(period, choice, path);
    }
  }

  void ask_for_fields(Period period, const std::string& choice, const std::string& path) {
    AnswerFile file(path);
    // In a federation, it may otherwise answer for all the members.
    const std::string complaints = programs_.run(
        {"sacct", "--allusers", "--duplicates", "--parsable2", "--noconvert",
         cluster_.empty() ? "--local" : "--clusters=" + cluster_, choice,
         "--starttime=" + slurm_time(period.begin), "--endtime=" + slurm_time(period.end),
         "--delimiter=" + delimiter_, "--format=" + fields_},
        [&](std::string_view bytes) { file.add(bytes); });
    file.check_whole(complaints);
  }

  const std::string cluster_;
  const SlurmPrograms programs_;
  // Where a step logs no CPU time, TRESUsageInTot has it. Before Slurm 18.08, naming it is fatal.
  std::string fields_ =
      boost::replace_last_copy(std::string(kSacctFields), ",", ",TRESUsageInTot,");
  std::string delimiter_;
};

}  // namespace

std::unique_ptr<ExportClient> sacct_client(const ExportTarget& target) {
  return std::make_unique<SacctClient>(target);
}

}  // namespace jobmeter
