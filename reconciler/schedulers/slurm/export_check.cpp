#include "reconciler/schedulers/slurm/export_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "parsers/json_start.h"
#include "parsers/slurm/json_export.h"
#include "parsers/text.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

std::string with_advice(std::string_view cause) {
  return fmt::format(
      "{}. Use `jobmeter reconcile --sacct`, or save: TZ=UTC SLURM_TIME_FORMAT=%s "
      "SLURM_BITSTR_LEN=0 sacct --allusers --duplicates --parsable2 --noconvert --local "
      "--state=R,S --starttime=FROM --endtime=TO --format={}",
      cause, kSacctFields);
}

// Of sacct's forms that are not read.
std::string_view other_form_shown_by(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \""), line.size()));
  if (!line.starts_with("JobID")) return "";
  if (line.find("  ") != line.npos) return "without --parsable2, sacct cuts its values short";
  return "this header is not as sacct writes it: it has quotes, blanks, or a line that ends in a "
         "carriage return alone";
}

std::optional<LogIdentity> json_identity(const JsonSummary& json, const Line& first,
                                         LogIdentity identity) {
  if (!json.is_slurms) return std::nullopt;
  identity.line = first.number - 1;  // Before any name on that line that looks like another log.
  identity.refusal = refusal_of(json);
  // One job can be longer than the start of a file that is looked at.
  if (identity.cluster.empty()) identity.cluster = valid_utf8(json.unfinished_jobs_cluster);
  identity.has_records = identity.has_records || !json.flaw.empty();
  return identity;
}

}  // namespace

std::optional<Layout> named_layout(const Source& source) {
  const std::string& list = source.field_list;
  if (list.empty()) return std::nullopt;
  std::optional<Layout> layout;
  try {
    // A copy of a header may stand for the list, and shows the delimiter too.
    layout = list.find(',') == list.npos ? layout_of_header(list) : Layout{fields_of_format(list)};
  } catch (const std::invalid_argument& error) {
    throw NotALog(fmt::format("--sacct-format: {}", error.what()));
  }
  if (layout && layout->is_usable()) return layout;
  throw NotALog(fmt::format(
      "--sacct-format takes up to {} fields as sacct's --format does, JobID or JobIDRaw among them",
      kMostColumns));
}

std::string refusal_of(const JsonSummary& json) {
  if (!json.is_slurms) return "this is not the JSON that sacct writes";
  if (json.has_job_list || !json.flaw.empty()) return "";
  return with_advice(json.error.empty() ? "this JSON has no list of jobs"
                                        : "sacct failed: " + valid_utf8(json.error));
}

std::string refusal_of(const ExportForm& form) {
  const auto missing = missing_columns(form.layout);
  if (form.layout.columns.empty() || missing.empty()) return "";
  return with_advice(
      fmt::format("this sacct output cannot be billed, as it lacks {}", fmt::join(missing, ", ")));
}

Calendar calendar_of(const ExportForm& form, const Source& source) {
  return Calendar(form.kind == ExportForm::Kind::kXdmod || source.zone.empty() ? "UTC"
                                                                               : source.zone);
}

std::optional<LogIdentity> recognise_export(const Source& source, const NextLine& next_line) {
  std::optional<Layout> fields;
  try {
    fields = named_layout(source);
  } catch (const NotALog& error) {
    return LogIdentity{.refusal = error.what()};
  }
  LogIdentity identity{.has_records = false};
  bool is_decided = false;
  const auto see = [&](const ExportEntry& entry) {
    identity.has_records = identity.has_records || identity.line > 0 || entry.row;
    if (!entry.row || is_decided) return;
    const std::string cluster = valid_utf8((*entry.row)[Field::kCluster]);
    is_decided =
        source.logged_cluster.empty() || cluster.empty() || cluster == source.logged_cluster;
    if (is_decided || identity.cluster.empty()) identity.cluster = cluster;
  };
  const NextLine until_decided = [&] { return is_decided ? std::nullopt : next_line(); };
  RowJoiner joiner(fields, see);
  while (const auto line = until_decided()) {
    if (!joiner.form() && may_begin_json_export(line->text)) {
      const JsonSummary json = read_json_export(*line, until_decided, see);
      return json_identity(json, *line, identity);
    }
    joiner.add(*line);
    if (joiner.form() && identity.line == 0) identity.line = line->number;
    const std::string_view other =
        joiner.form() ? "" : other_form_shown_by(without_byte_order_mark(line->text));
    if (!other.empty()) return LogIdentity{line->number, "", with_advice(other)};
  }
  if (!joiner.form()) return std::nullopt;
  joiner.finish();
  identity.refusal = refusal_of(*joiner.form());
  return identity;
}

}  // namespace jobmeter
