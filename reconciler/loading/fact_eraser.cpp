#include "reconciler/loading/fact_eraser.h"

#include <algorithm>
#include <map>

#include "reconciler/store/applications.h"
#include "reconciler/store/erasures.h"

namespace jobmeter {

FactEraser::FactEraser(const Database& database)
    : database_(database),
      erasures_(read_erasures(database)),
      rules_(read_application_rules(database)) {}

void FactEraser::erase_in(Batch& batch) const {
  if (erasures_.empty()) return;
  for (Run& run : batch.runs) {
    if (erasures_.covers(run)) erasures_.erase(run);
  }
  for (EarlyMatch& match : batch.matches) {
    if (is_pseudonym(batch.runs.at(match.run).user)) match.figures.program.reset();
  }
  for (OddLine& line : batch.odd_lines) {
    const std::int64_t time = line.about_time.value_or(0);
    line.is_erased = (line.about_time && erasures_.covers("", time, time)) ||
                     erasures_.has_user_in(line.text, time) || is_erased_line(database_, line.text);
  }
}

JobErasure FactEraser::of_job(const std::vector<MatchedRun>& ended,
                              const std::vector<Run>& unended) const {
  JobErasure job{erasures_};
  for (const MatchedRun& match : ended) {
    const Run& run = match.run;
    if (erasures_.covers(run))
      job.times.push_back({run.start_time, std::max(run.start_time + 1, run.end_time)});
  }
  // One whose end was lost counts as ended at its time limit.
  for (const Run& run : unended) {
    if (erasures_.covers(run.user, run.start_time, due_time_of(run, {}).value_or(kLatestTime)))
      job.times.push_back({run.start_time, run.start_time + 1});
  }
  return job;
}

std::vector<SpooledRecord> FactEraser::erased_records(const std::vector<SpooledRecord>& records,
                                                      const std::vector<MatchedRun>& matches,
                                                      const JobErasure& job) const {
  std::map<const SpooledRecord*, const MatchedRun*> match_of;
  for (const MatchedRun& match : matches) {
    for (const SpooledRecord* spooled : match.records) match_of[spooled] = &match;
  }
  std::map<const MatchedRun*, std::string> main_programs;
  for (const MatchedRun& match : matches) {
    std::vector<const NodeRecord*> own;
    own.reserve(match.records.size());
    for (const SpooledRecord* spooled : match.records) own.push_back(&spooled->record);
    if (const ProgramTimes programs = programs_in(own); !programs.empty())
      main_programs[&match] = programs.front().path;
  }
  std::vector<SpooledRecord> erased;
  for (const SpooledRecord& spooled : records) {
    const NodeRecord& record = spooled.record;
    const MatchedRun* match = match_of[&spooled];
    const bool is_covered =
        match != nullptr ? erasures_.covers(match->run)
        : is_running_total(record) && !job.has_erased_run()
            ? erasures_.has_user(record.user, record.opened_ms / 1000)
            : erasures_.covers(record.user, record.opened_ms / 1000, record.closed_ms / 1000);
    if (!is_covered || is_pseudonym(record.user)) continue;
    NodeRecord& kept = erased.emplace_back(spooled).record;
    kept.user = erasures_.pseudonym_of(record.user);
    std::erase_if(kept.programs,
                  [&](const ProgramTime& one) { return one.path != main_programs[match]; });
    for (ProgramTime& one : kept.programs) {
      const std::string application = name_program(rules_, one.path).application;
      one.path = application.find(record.user) == std::string::npos ? application : kErasedText;
    }
  }
  return erased;
}

}  // namespace jobmeter
