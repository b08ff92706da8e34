#include "reconciler/schedulers/slurm/export_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "parsers/json_start.h"
#include "parsers/slurm/json_export.h"
#include "parsers/slurm/json_job.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/schedulers/slurm/events.h"
#include "reconciler/schedulers/slurm/export_check.h"
#include "reconciler/schedulers/slurm/job_row.h"
#include "reconciler/schedulers/slurm/steps.h"

namespace jobmeter {
namespace {

// A name has room for fewer forged rows than this.
constexpr std::size_t kJobsKept = 32;
constexpr std::size_t kMostLinesBeforeAHeader = 1'000;

constexpr const char* kAmbiguous = "a user's text may have taken the place of its fields";

}  // namespace

class SlurmExportReader::FileReader {
  // A job's row, while its steps may still come.
  struct HeldJob {
    std::string id;  // As its steps begin.
    std::optional<JobRow> row;
    bool has_only_raw_id = false;
    JobSteps steps;
    const char* suspicion = nullptr;
  };

  // What a file held, to tell why it gave no run.
  struct RowTally {
    std::string why_no_run(const std::string& cluster) const {
      std::vector<std::string> parts;
      const auto tell = [&](std::int64_t count, const char* what) {
        if (count > 0) parts.push_back(fmt::format("{}: {}", what, count));
      };
      tell(running, "jobs that are still running");
      tell(never_started, "jobs that are pending or never started");
      tell(lone_steps, "steps without their job's row");
      tell(of_other_clusters, "rows of other clusters");
      if (parts.empty()) return "";
      return fmt::format(
          "it gives no run{}. It has only {}",
          of_other_clusters > 0 ? " of the cluster '" + valid_utf8(cluster) + "'" : "",
          fmt::join(parts, "; "));
    }

    std::int64_t used_or_rejected = 0;
    std::int64_t running = 0;
    std::int64_t never_started = 0;
    std::int64_t lone_steps = 0;
    std::int64_t of_other_clusters = 0;
  };

 public:
  FileReader(SlurmExportReader& owner, const Source& source)
      : owner_(owner),
        source_(source),
        cluster_(source.logged_cluster),
        joiner_(named_layout(source), [this](const ExportEntry& entry) { take(entry); }) {}

  std::optional<OpenEnd> read(bool resumes, const NextLine& next_line) {
    while (const auto line = next_line()) {
      if (!joiner_.form() && may_begin_json_export(line->text)) {
        read_json(*line, next_line);
        break;
      }
      joiner_.add(*line);
      if (!calendar_ && joiner_.form()) begin(*joiner_.form());
    }
    joiner_.finish();
    if (!calendar_ && !preamble_.empty()) refuse();
    while (!pending_.empty()) release_oldest();
    if (!resumes) say_why_if_no_run();
    if (kind_ == ExportForm::Kind::kJobcomp) return open_end_;
    // Rows mean nothing without the header and the steps around them.
    return OpenEnd{{1, 1, 0}, open_end_ && open_end_->is_rejected, open_end_ && open_end_->waits};
  }

 private:
  void read_json(const Line& first, const NextLine& next_line) {
    const ExportForm form{ExportForm::Kind::kJson};
    joiner_.finish();
    kind_ = form.kind;
    const JsonSummary json = read_json_export(first, next_line, [&](const ExportEntry& entry) {
      if (!calendar_) begin(form);
      take(entry);
    });
    if (const std::string refusal = refusal_of(json); !refusal.empty()) throw NotALog(refusal);
    if (!calendar_) begin(form);
    // That is how releases before 23.02 say that the list is empty.
    const bool reports_error = !json.error.empty() && json.error != "Nothing found";
    if (!json.flaw.empty()) {
      fail(fmt::format("line {}, column {}: {}. The jobs before that were read, and no others",
                       json.flaw_position.line, json.flaw_position.column, json.flaw));
    } else if (reports_error && pending_.empty()) {
      fail("sacct failed: " + valid_utf8(json.error));
    } else if (reports_error) {
      notify(FileRemark::Kind::kWarning, "sacct reported an error: " + valid_utf8(json.error));
    }
  }

  // The file counts as not read whole, until it changes.
  void fail(std::string cause) {
    notify(FileRemark::Kind::kFailure, std::move(cause));
    open_end_ = OpenEnd{.is_rejected = true, .waits = false};
    ++tally_.used_or_rejected;
  }

  void say_why_if_no_run() {
    // One whose last line has no line break is read again, though it has not changed.
    const bool is_unchanged = source_.cursor && source_.cursor->file_state.empty() &&
                              source_.cursor->read_bytes == source_.size;
    if (tally_.used_or_rejected > 0 || source_.was_asked_for || is_unchanged ||
        source_.origin == Source::Origin::kRemembered)
      return;
    std::string why = tally_.why_no_run(cluster_);
    if (why.empty()) {
      why = !calendar_                         ? "it gives no run, as it is empty"
            : kind_ == ExportForm::Kind::kJson ? "it gives no run, as its list of jobs is empty"
                                               : "it gives no run, as it has only a header";
    }
    notify(FileRemark::Kind::kWarning, std::move(why));
  }

  [[noreturn]] void refuse() const {
    throw NotALog(
        "this is not sacct's output or a jobcomp file. If it is, but has no header, name its "
        "columns with --sacct-format");
  }

  void begin(const ExportForm& form) {
    if (const std::string refusal = refusal_of(form); !refusal.empty()) throw NotALog(refusal);
    kind_ = form.kind;
    calendar_.emplace(calendar_of(form, source_));
    tally_.used_or_rejected += std::ssize(preamble_);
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
      if (!entry.row) throw BadRow({}, why_no_row(entry));
      take_row(*entry.row, entry.start);
    } catch (const BadRow& error) {
      ++tally_.used_or_rejected;
      if (entry.may_grow) open_end_->is_rejected = true;
      if (entry.may_grow && !source_.is_complete && !source_.file_state.empty()) {
        return notify(FileRemark::Kind::kWarning,
                      fmt::format("line {} is not finished; it waits for the next reconcile",
                                  entry.start.line));
      }
      OddLine& line = owner_.batch_.odd_lines.emplace_back(odd_line(entry, error.what()));
      if (error.where() != nullptr && kind_ != ExportForm::Kind::kJson)
        line.column += error.where() - entry.text.data();
      if (entry.row) note_whose_end(*entry.row, line);
    }
  }

  void note_whose_end(const SlurmRow& row, OddLine& line) const {
    line.about_time = rough_end_time(row, *calendar_);
    const auto id = parse_slurm_job_id(id_of(row));
    if (line.about_time && id && id->step.empty() && !row.is_ambiguous) line.job_id = id->job;
  }

  std::string why_no_row(const ExportEntry& entry) const {
    constexpr std::size_t kMib = kLongestRowBytes >> 20;
    if (kind_ != ExportForm::Kind::kJson) {
      return entry.too_long ? fmt::format("the row is longer than {} MiB", kMib)
                            : "the row is cut short, or has other columns than the rest";
    }
    return entry.too_long
               ? fmt::format("the job has more than {} steps, or fields of more than {} MiB",
                             kMostJsonSteps, kMib)
               : "the job has no time.submission, so it is not from sacct --json";
  }

  void take_row(const SlurmRow& row, Position start) {
    const auto id = parse_slurm_job_id(id_of(row));
    if (!id) throw BadRow(id_of(row), row.is_ambiguous ? kAmbiguous : "this is not a job id");
    const bool is_ours = is_of_our_cluster(row);
    if (!is_ours) ++tally_.of_other_clusters;
    if (!id->step.empty()) return take_step(*id, row, is_ours);
    if (pending_.size() == kJobsKept) release_oldest();
    const bool is_jobcomp = kind_ == ExportForm::Kind::kJobcomp;
    HeldJob& job = pending_.emplace_back(HeldJob{
        .id = std::string(id->job), .has_only_raw_id = !is_jobcomp && !row.has(Field::kJobId)});
    if (is_ours && !id->is_task_list) job.row = read_job_row(row, *calendar_);
    if (!job.row) {
      if (row.is_ambiguous) throw BadRow({}, kAmbiguous);  // It may have run after all.
      if (is_ours) ++tally_.never_started;
      return;
    }
    Run& run = job.row->run;
    run.location = {source_.id, start.line};
    if (row.is_ambiguous) job.suspicion = kAmbiguous;
    const bool has_local_times = run.provenance == Provenance::kFileInLocalTime;
    if (source_.was_asked_for) run.provenance = Provenance::kAsked;
    if (!has_local_times_) has_local_times_ = has_local_times;
    if (has_local_times != has_local_times_)
      job.suspicion = "its times have another form than the other rows'";
    if (!run.logged_cput_s)
      warn_once(is_jobcomp ? "a jobcomp file has none" : "the export has no TotalCPU");
  }

  bool is_of_our_cluster(const SlurmRow& row) {
    constexpr std::size_t kMostClusters = 100;
    const std::string_view name = row[Field::kCluster];
    if (cluster_.empty()) cluster_ = name;
    if (name == cluster_ || name.empty()) return true;
    if (other_clusters_.size() == kMostClusters && !other_clusters_.contains(name)) {
      throw BadRow(name, fmt::format("the export names more than {} clusters", kMostClusters));
    }
    if (other_clusters_.emplace(name).second)
      notify(FileRemark::Kind::kOtherCluster, valid_utf8(name));
    return false;
  }

  // A step follows its job. Any row between the two came out of that job's name.
  void take_step(const SlurmJobId& id, const SlurmRow& row, bool is_ours) {
    const auto job = std::ranges::find(pending_.rbegin(), pending_.rend(), id.job, &HeldJob::id);
    if (job == pending_.rend()) {
      if (row.is_ambiguous) throw BadRow({}, kAmbiguous);
      if (is_ours) ++tally_.lone_steps;
      return;
    }
    for (auto later = pending_.rbegin(); later != job; ++later)
      later->suspicion = "it stands between another job and that job's steps";
    if (job->row && is_ours) job->steps.add(id.step, row);
  }

  void release_oldest() {
    if (pending_.front().row) store(pending_.front());
    pending_.pop_front();
  }

  void store(HeldJob& job) {
    Run& run = job.row->run;
    const JobRow::Stage stage = job.row->stage;
    // Any cluster has some such jobs, and slurmdbd gives them again at each call.
    const auto gap = job.steps.apply_to(*job.row);
    if (gap && !(gap->is_usual && source_.was_asked_for)) warn_once(gap->cause);
    const bool is_running = job.row->is_running() && job.suspicion == nullptr;
    ++(is_running ? tally_.running : tally_.used_or_rejected);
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
    derive_usage(run);
    owner_.batch_.runs.push_back(std::move(run));
  }

  OddLine odd_line(const ExportEntry& entry, std::string reason) const {
    return {OddLine::Verdict::kRejected,
            {source_.id, entry.start.line},
            entry.start.column,
            std::move(reason),
            excerpt_of(entry.text)};
  }

  void notify(FileRemark::Kind kind, std::string text) {
    owner_.batch_.remarks.push_back({source_.id, kind, std::move(text)});
  }

  void warn_once(const char* cause) {
    if (!owner_.warnings_.insert(cause).second) return;
    notify(FileRemark::Kind::kWarning,
           fmt::format("CPU time is unknown where no node measured it, and is not estimated: {}",
                       cause));
  }

  SlurmExportReader& owner_;
  const Source& source_;
  std::string cluster_;
  std::set<std::string, std::less<>> other_clusters_;
  RowJoiner joiner_;
  ExportForm::Kind kind_ = ExportForm::Kind::kWithHeader;
  std::optional<Calendar> calendar_;  // Once the form is known.
  std::vector<OddLine> preamble_;
  std::deque<HeldJob> pending_;
  RowTally tally_;
  std::optional<bool> has_local_times_;
  std::optional<OpenEnd> open_end_;
};

std::optional<OpenEnd> SlurmExportReader::read(const Source& source, bool resumes,
                                               const NextLine& next_line) {
  return FileReader(*this, source).read(resumes, next_line);
}

}  // namespace jobmeter
