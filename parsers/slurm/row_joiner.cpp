#include "parsers/slurm/row_joiner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "parsers/slurm/alignment.h"
#include "parsers/text.h"

namespace jobmeter {
namespace {

using FormKind = ExportForm::Kind;

Layout xdmod_layout(const std::string& qos, const std::string& tres) {
  return {fields_of_format("JobID,JobIDRaw,Cluster,Partition," + qos +
                           "Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed,ExitCode,"
                           "State,NNodes,NCPUS,ReqCPUS,ReqMem," +
                           tres + "Timelimit,NodeList,JobName")};
}

// Only one of them fits a row: every job has a ReqTRES, and most have no ReqGRES.
std::optional<ExportForm> xdmod_form_of(std::string_view line) {
  // What its releases have asked for, from the newest to the oldest.
  static const std::array kLayouts = {xdmod_layout("QOS,", "ReqTRES,AllocTRES,"),
                                      xdmod_layout("", "ReqTRES,AllocTRES,"),
                                      xdmod_layout("", "ReqGRES,ReqTRES,"), xdmod_layout("", "")};
  for (const Layout& layout : kLayouts) {
    const auto row = parse_sacct_row(line, layout);
    const auto fits = [&](Field field) { return fits_column(field, (*row)[field]); };
    if (!row || !std::ranges::all_of(layout.columns, fits) || (*row)[Field::kElapsed].empty())
      continue;
    if (&layout == &kLayouts[1] && (*row)[Field::kReqTres].empty()) continue;
    return ExportForm{FormKind::kXdmod, layout};
  }
  return std::nullopt;
}

std::size_t delimiters_of_a_row(const Layout& layout) {
  return layout.columns.size() - (layout.ends_in_delimiter ? 0 : 1);
}

}  // namespace

std::optional<ExportForm> form_begun_by(std::string_view line,
                                        const std::optional<Layout>& fields) {
  if (line.starts_with("JobId=") && line.find(" UserId=") != line.npos)
    return ExportForm{FormKind::kJobcomp};
  if (auto layout = layout_of_header(line))
    return ExportForm{FormKind::kWithHeader, std::move(*layout)};
  if (!fields) return xdmod_form_of(line);
  ExportForm form{FormKind::kNamedFields, *fields};
  const std::size_t delimiters = count_delimiters(line, fields->delimiter);
  form.layout.ends_in_delimiter =
      delimiters == fields->columns.size() && line.ends_with(fields->delimiter);
  return delimiters > 0 ? std::optional(form) : std::nullopt;
}

void RowJoiner::add(const Line& line) {
  constexpr int kMostParts = 1000;
  std::string_view rest = without_byte_order_mark(line.text);
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  // What stands on the two sides of the NULs that a crash leaves was never one row.
  for (int parts = 1; parts < kMostParts && rest.find('\0') != rest.npos; ++parts) {
    add_part(line, rest.substr(0, rest.find('\0')));
    entry_.may_grow = false;
    hand_on();
    rest.remove_prefix(std::min(rest.find_first_not_of('\0', rest.find('\0')), rest.size()));
  }
  add_part(line, rest);
}

void RowJoiner::add_part(const Line& line, std::string_view text) {
  if (text.find_first_not_of(' ') == text.npos) return;
  if (!form_) {
    hand_on();
    form_ = form_begun_by(text, fields_);
    if (form_ && form_->kind == FormKind::kWithHeader) header_ = text;
  }
  if (text == header_) return hand_on();
  const bool has_columns = form_ && form_->kind != FormKind::kJobcomp;
  const std::size_t delimiters = has_columns ? count_delimiters(text, form_->layout.delimiter) : 0;
  if (has_entry_ && !entry_.too_long && continues_row(text, delimiters, line.terminated)) {
    (entry_.text += '\n') += text;
    delimiters_ += delimiters;
  } else {
    hand_on();
    const std::int64_t skipped = text.data() - line.text.data();
    entry_.text = text.substr(0, kLongestRowBytes + 1);
    entry_.start = {line.number, skipped + 1, line.offset + skipped};
    has_entry_ = true;
    delimiters_ = delimiters;
  }
  entry_.too_long = line.too_long || entry_.text.size() > kLongestRowBytes;
  entry_.may_grow = !line.terminated;
}

bool RowJoiner::continues_row(std::string_view text, std::size_t delimiters,
                              bool terminated) const {
  if (form_->kind == FormKind::kJobcomp)
    return !text.starts_with("JobId=") && !is_whole_jobcomp_record(entry_.text);
  const Layout& layout = form_->layout;
  const std::size_t needed = delimiters_of_a_row(layout);
  if (delimiters >= needed) return false;
  if (delimiters_ < needed) {
    const auto reached = layout.columns.begin() + static_cast<std::ptrdiff_t>(delimiters_) + 1;
    return std::any_of(layout.columns.begin(), reached, is_users_text);
  }
  // The rest of a name in the last column, unless it looks like a row that was cut short.
  constexpr std::size_t kMostDelimitersInAName = 3;
  const bool is_a_cut_row = !terminated || (text[0] >= '0' && text[0] <= '9' && delimiters > 0);
  return is_users_text(layout.columns.back()) && !layout.ends_in_delimiter && !is_a_cut_row &&
         delimiters <= (layout.delimiter.size() == 1 ? kMostDelimitersInAName : 0);
}

void RowJoiner::hand_on() {
  if (!std::exchange(has_entry_, false)) return;
  entry_.row.reset();
  if (form_ && !entry_.too_long) {
    const bool is_jobcomp = form_->kind == FormKind::kJobcomp;
    entry_.row = is_jobcomp ? parse_jobcomp_record(entry_.text)
                            : parse_sacct_row(entry_.text, form_->layout);
    // A line break in a name cuts its own record short, and may begin a forged one.
    if (entry_.row && follows_a_cut_record_) entry_.row->is_ambiguous = true;
    follows_a_cut_record_ =
        is_jobcomp && !entry_.row && entry_.text.find(" Name=") != std::string::npos;
  }
  on_entry_(entry_);
}

}  // namespace jobmeter
