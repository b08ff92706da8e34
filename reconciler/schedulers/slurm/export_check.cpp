#include "reconciler/schedulers/slurm/export_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "parsers/text.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

std::string with_advice(std::string_view cause) {
  return fmt::format(
      "{}. Use `jobmeter reconcile --sacct`, or save: SLURM_TIME_FORMAT=%s sacct --allusers "
      "--duplicates "
      "--parsable2 --noconvert --starttime=FROM --endtime=TO --format={}",
      cause, kSacctFields);
}

// Of sacct's forms that are not read.
std::string_view other_form_shown_by(std::string_view line) {
  if (line.find("\"meta\":") != line.npos || line.find("\"jobs\":") != line.npos)
    return "sacct's --json is not read";
  line.remove_prefix(std::min(line.find_first_not_of(" \""), line.size()));
  if (!line.starts_with("JobID")) return "";
  if (line.find("  ") != line.npos) return "without --parsable2, sacct cuts its values short";
  return "this header is not as sacct writes it: it has quotes, blanks, or a line that ends in a "
         "carriage return alone";
}

}  // namespace

std::optional<Layout> named_layout(const Source& source) {
  if (source.field_list.empty()) return std::nullopt;
  std::optional<Layout> layout = layout_of_header(source.field_list);
  if (!layout)
    throw NotALog(
        "--sacct-format takes the fields as sacct's --format does, JobID or JobIDRaw among them");
  if (layout->delimiter == ",") layout->delimiter = "|";
  return layout;
}

std::string refusal_of(const ExportForm& form) {
  const auto missing = missing_columns(form.layout);
  if (form.kind == ExportForm::Kind::kJobcomp || missing.empty()) return "";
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
  RowJoiner joiner(fields, [&](const ExportEntry& entry) {
    identity.has_records = identity.has_records || identity.line > 0 || entry.row;
    if (!entry.row || is_decided) return;
    const std::string cluster = valid_utf8((*entry.row)[Field::kCluster]);
    is_decided =
        source.logged_cluster.empty() || cluster.empty() || cluster == source.logged_cluster;
    if (is_decided || identity.cluster.empty()) identity.cluster = cluster;
  });
  for (std::optional<Line> line; !is_decided && (line = next_line());) {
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
