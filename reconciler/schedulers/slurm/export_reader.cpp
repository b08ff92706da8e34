#include "reconciler/schedulers/slurm/export_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/schedulers/slurm/events.h"
#include "reconciler/schedulers/slurm/export_check.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

// A name has room for fewer forged rows than this.
constexpr std::size_t kJobsHeld = 32;
// An export with this many jobs and no step was made with --allocations.
constexpr std::size_t kMostJobsWithoutAStep = 10'000;
constexpr std::size_t kMostLinesBeforeAHeader = 1'000;

}  // namespace

class SlurmExportReader::FileReader {
  // A job's row, while its steps may still come.
  struct HeldJob {
    std::string id;  // As its steps begin.
    std::optional<JobRow> row;
    bool has_only_raw_id = false;
    bool ran_a_task = false;
    const char* suspicion = nullptr;
  };

 public:
  FileReader(SlurmExportReader& owner, const Source& source)
      : owner_(owner),
        source_(source),
        cluster_(source.logged_cluster),
        joiner_(named_layout(source), [this](const ExportEntry& entry) { take(entry); }) {}

  std::optional<OpenEnd> read(const NextLine& next_line) {
    while (const auto line = next_line()) {
      joiner_.add(*line);
      if (!calendar_ && joiner_.form()) begin(*joiner_.form());
    }
    joiner_.finish();
    if (!calendar_ && !preamble_.empty()) refuse();
    while (!held_.empty()) release_oldest();
    decide_zeros();
    // Rows mean nothing without the header and the steps around them.
    if (joiner_.form() && joiner_.form()->kind == ExportForm::Kind::kJobcomp) return open_end_;
    return OpenEnd{{1, 1, 0}, open_end_ && open_end_->is_rejected, open_end_.has_value()};
  }

 private:
  [[noreturn]] void refuse() const {
    throw NotALog(
        "this is not sacct's output or a jobcomp file. If it is, but has no header, name its "
        "columns with --sacct-format");
  }

  void begin(const ExportForm& form) {
    if (const std::string refusal = refusal_of(form); !refusal.empty()) throw NotALog(refusal);
    calendar_.emplace(calendar_of(form, source_));
    std::ranges::move(preamble_, std::back_inserter(owner_.batch_.odd_lines));
  }

  void take(const ExportEntry& entry) {
    if (entry.may_grow) open_end_ = OpenEnd{entry.start};
    if (!calendar_ && entry.row) begin(*joiner_.form());
    if (!calendar_) {
      preamble_.push_back(odd_line(entry, "this comes before the header, or the first row"));
      if (preamble_.size() > kMostLinesBeforeAHeader) refuse();
      return;
    }
    try {
      if (entry.too_long)
        throw BadRow({}, fmt::format("the row is longer than {} MiB", kLongestRowBytes >> 20));
      if (!entry.row) throw BadRow({}, "the row is cut short, or has other columns than the rest");
      take_row(*entry.row, entry.start);
    } catch (const BadRow& error) {
      if (entry.may_grow && !source_.is_complete && !source_.file_state.empty()) {
        return notify(Notice::Kind::kWarning,
                      fmt::format("line {} is not finished; it waits for the next reconcile",
                                  entry.start.line));
      }
      OddLine& line = owner_.batch_.odd_lines.emplace_back(odd_line(entry, error.what()));
      if (error.where() != nullptr) line.column += error.where() - entry.text.data();
      if (entry.may_grow) open_end_->is_rejected = true;
    }
  }

  void take_row(const SlurmRow& row, Position start) {
    const auto id = parse_slurm_job_id(id_of(row));
    if (!id) throw BadRow(id_of(row), "this is not a job id");
    const bool is_ours = is_of_our_cluster(row);
    if (!id->step.empty()) return take_step(*id, row);
    if (held_.size() == kJobsHeld) release_oldest();
    const bool is_jobcomp = joiner_.form()->kind == ExportForm::Kind::kJobcomp;
    HeldJob& job = held_.emplace_back(HeldJob{
        .id = std::string(id->job), .has_only_raw_id = !is_jobcomp && !row.has(Field::kJobId)});
    if (is_ours && !id->is_task_list) job.row = read_job_row(row, *calendar_);
    if (!job.row) return;
    job.row->run.location = {source_.id, start.line};
    if (row.is_ambiguous) job.suspicion = "a user's text may have taken the place of its fields";
    const bool has_local_times = row[Field::kStart].find('-') != std::string_view::npos;
    job.row->run.provenance = source_.was_asked_for ? Provenance::kAsked
                              : has_local_times     ? Provenance::kFileInLocalTime
                                                    : Provenance::kFile;
    if (!has_local_times_) has_local_times_ = has_local_times;
    if (has_local_times != has_local_times_)
      job.suspicion = "its times have another form than the other rows'";
    if (!job.row->run.logged_cput_s) {
      warn_once(is_jobcomp ? "a jobcomp file has none" : "the export has no TotalCPU");
    }
  }

  bool is_of_our_cluster(const SlurmRow& row) {
    constexpr std::size_t kMostClusters = 100;
    const std::string_view name = row[Field::kCluster];
    if (cluster_.empty()) cluster_ = name;
    if (name == cluster_ || name.empty()) return true;
    if (other_clusters_.size() == kMostClusters && !other_clusters_.contains(name)) {
      throw BadRow(name, fmt::format("the export names more than {} clusters", kMostClusters));
    }
    if (other_clusters_.emplace(name).second) notify(Notice::Kind::kOtherCluster, valid_utf8(name));
    return false;
  }

  // A step follows its job. Any row between the two came out of that job's name.
  void take_step(const SlurmJobId& id, const SlurmRow& row) {
    if (!std::exchange(has_steps_, true)) decide_zeros();
    const auto job = std::ranges::find(held_.rbegin(), held_.rend(), id.job, &HeldJob::id);
    if (job == held_.rend()) return;
    for (auto later = held_.rbegin(); later != job; ++later)
      later->suspicion = "it stands between another job and that job's steps";
    if (!job->row) return;
    // A step that never launched has no exit code, and .extern runs nothing itself.
    const bool launched = !row.has(Field::kExitCode) || !row[Field::kExitCode].empty();
    job->ran_a_task = job->ran_a_task || (launched && id.step != "extern");
    Run& run = job->row->run;
    const bool is_sruns = id.step != "batch" && id.step != "extern" && id.step != "interactive";
    run.launched_steps = run.launched_steps.value_or(0) + (is_sruns ? 1 : 0);
    if (!launched && id.step == "batch" && job->row->stage == JobRow::Stage::kEnded)
      run.launch_failed = true;
    const auto peak = parse_slurm_size(row[Field::kMaxRss]);
    if (peak && peak->bytes > run.logged_memory_bytes.value_or(0))
      run.logged_memory_bytes = peak->bytes;
  }

  void release_oldest() {
    HeldJob& job = held_.front();
    if (job.row && job.row->logs_no_cpu && !job.row->is_running() && !has_steps_ && !lacks_steps_) {
      zeros_.push_back(std::move(job));
      if (zeros_.size() == kMostJobsWithoutAStep) decide_zeros();
    } else if (job.row) {
      store(job);
    }
    held_.pop_front();
  }

  void decide_zeros() {
    lacks_steps_ = !has_steps_;
    for (HeldJob& job : zeros_) store(job);
    zeros_.clear();
  }

  void store(HeldJob& job) {
    Run& run = job.row->run;
    const JobRow::Stage stage = job.row->stage;
    // No task can run in less than a millisecond.
    if (job.row->logs_no_cpu && stage == JobRow::Stage::kEnded && (job.ran_a_task || !has_steps_)) {
      run.logged_cput_s.reset();
      run.used.clear();
      warn_once(
          has_steps_
              ? "Slurm gathered none; see its JobAcctGatherType"
              : "the export has no steps, as with sacct -X, and TotalCPU is summed from those");
    }
    const bool is_whole =
        stage == JobRow::Stage::kEnded && run.submit_time <= run.start_time && !job.has_only_raw_id;
    if (job.suspicion != nullptr) {
      run.flags |= kSuspect;
      const bool is_used = stage == JobRow::Stage::kEnded;
      owner_.batch_.odd_lines.push_back(
          {is_used ? OddLine::Verdict::kSuspect : OddLine::Verdict::kRejected, run.location, 1,
           job.suspicion, fmt::format("job {} of {}", run.job_id, run.user)});
      if (!is_used) return;
    }
    if (!is_whole)
      return owner_.batch_.events.push_back({event_text(*job.row), run.location, id_on_nodes(run)});
    run.digest = content_digest(run);
    settle(run);
    owner_.batch_.runs.push_back(std::move(run));
  }

  OddLine odd_line(const ExportEntry& entry, std::string reason) const {
    return {OddLine::Verdict::kRejected,
            {source_.id, entry.start.line},
            entry.start.column,
            std::move(reason),
            excerpt_of(entry.text)};
  }

  void notify(Notice::Kind kind, std::string text) {
    owner_.batch_.notices.push_back({source_.id, kind, std::move(text)});
  }

  void warn_once(const char* cause) {
    if (!owner_.warnings_.insert(cause).second) return;
    notify(Notice::Kind::kWarning,
           fmt::format("CPU time is unknown where no node measured it, and is not estimated: {}",
                       cause));
  }

  SlurmExportReader& owner_;
  const Source& source_;
  std::string cluster_;
  std::set<std::string, std::less<>> other_clusters_;
  RowJoiner joiner_;
  std::optional<Calendar> calendar_;  // Once the form is known.
  std::vector<OddLine> preamble_;
  std::deque<HeldJob> held_;
  std::vector<HeldJob> zeros_;  // Until it is known whether the export has steps.
  bool has_steps_ = false;
  bool lacks_steps_ = false;
  std::optional<bool> has_local_times_;
  std::optional<OpenEnd> open_end_;
};

std::optional<OpenEnd> SlurmExportReader::read(const Source& source, bool /*resumes*/,
                                               const NextLine& next_line) {
  return FileReader(*this, source).read(next_line);
}

}  // namespace jobmeter
