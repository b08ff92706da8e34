#include <fmt/format.h>

#include <iostream>

#include "parsers/pbs/fields.h"
#include "parsers/values.h"
#include "reconciler/commands/commands.h"
#include "reconciler/pipeline/input.h"
#include "reconciler/schedulers/pbs/log_check.h"
#include "reconciler/schedulers/pbs/logged_run.h"
#include "reconciler/store/run_lookup.h"

namespace jobmeter {
namespace {

// Copies a stream of bytes, some way behind the reader, with parts of it replaced.
class Patcher {
 public:
  explicit Patcher(std::ostream& out) : out_(out) {}

  void take(std::string_view bytes) {
    held_.erase(0, passed_).append(bytes);
    passed_ = 0;
  }

  void copy_up_to(std::int64_t offset) { out_ << pass(offset); }
  void copy_the_rest() { out_ << std::string_view(held_).substr(passed_); }

  void replace(std::int64_t begin, std::int64_t end, std::string_view text) {
    copy_up_to(begin);
    pass(end);
    out_ << text;
  }

 private:
  std::string_view pass(std::int64_t offset) {
    const auto bytes =
        std::string_view(held_).substr(passed_, static_cast<std::size_t>(offset - offset_));
    passed_ += bytes.size();
    offset_ = offset;
    return bytes;
  }

  std::ostream& out_;
  std::string held_;
  std::size_t passed_ = 0;
  std::int64_t offset_ = 0;
};

class Rewriter {
 public:
  Rewriter(const Database& database, bool with_estimates, Patcher& patcher)
      : figures_(database), with_estimates_(with_estimates), patcher_(patcher) {}

  void correct(const LogEntry& entry) {
    if (!entry.is_record || entry.too_long) return;
    const Record record = parse_record(entry.text).value();
    if (!ends_a_run(record)) return;
    const JobFields fields = parse_job_fields(record.text);
    if (entry.may_grow && !has_whole_usage(record, fields)) return;
    const std::optional<std::int64_t> cput_s = corrected_cput_s(record, fields);
    if (!cput_s) return;
    const std::string_view old = fields[Key::kCput].substr(0, fields[Key::kCput].find(' '));
    if (old.empty()) {
      ++runs_without_field;
      return;
    }
    const auto at = static_cast<std::size_t>(old.data() - entry.text.data());
    const bool on_a_clock = old.find(':') != old.npos;
    patcher_.replace(entry.position_of(at).offset,
                     entry.position_of(at + old.size() - 1).offset + 1,
                     on_a_clock ? format_duration(*cput_s) : std::to_string(*cput_s));
  }

  std::int64_t runs_without_field = 0;

 private:
  // Nothing if the record is to stay as it is.
  std::optional<std::int64_t> corrected_cput_s(const Record& record, const JobFields& fields) {
    try {
      const std::optional<Run> run = read_run(record, fields);
      const auto figure = run ? figures_.find(*run) : std::nullopt;
      if (!figure || figure->source == "logged" || figure->cput_s == run->logged_cput_s ||
          (figure->source == "estimated" && !with_estimates_)) {
        return std::nullopt;
      }
      return figure->cput_s;
    } catch (const BadField&) {
      return std::nullopt;
    }
  }

  FigureLookup figures_;
  bool with_estimates_;
  Patcher& patcher_;
};

void rewrite_log(const std::string& path, Rewriter& rewriter, Patcher& patcher) {
  Input input(path, [&](std::string_view bytes) { patcher.take(bytes); });
  LogCheck check;
  RecordJoiner joiner([&](const LogEntry& entry) {
    check.see(entry);
    if (!check.passed()) return;
    patcher.copy_up_to(entry.start.offset);
    rewriter.correct(entry);
  });
  while (const auto line = input.next_line()) joiner.add(*line);
  joiner.finish();
  check.finish();
  patcher.copy_the_rest();
}

int rewrite(const Arguments& arguments) {
  const Database database(arguments.require("db"), Database::Access::kRead);
  const std::string& path = arguments.operands[0];
  Patcher patcher(std::cout);
  Rewriter rewriter(database, arguments.has("estimates"), patcher);
  try {
    rewrite_log(path, rewriter, patcher);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
  if (rewriter.runs_without_field > 0) {
    warn(fmt::format("records left as they were, having no resources_used.cput to correct: {}",
                     rewriter.runs_without_field));
  }
  return kExitDone;
}

}  // namespace

Command rewrite_command() {
  return {
      "rewrite",
      "Print a log with its cput values corrected",
      "Every other byte stays as it is. Reconcile the log first, and send the output to a new\n"
      "file outside the folders that reconcile reads.",
      {"LOG", 1, 1},
      {db_option(), {"estimates", "", "put estimates in too; the log cannot mark them as such"}},
      rewrite};
}

}  // namespace jobmeter
