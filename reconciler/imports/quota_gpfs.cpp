// `mmrepquota -Y`. Each file system has its own header, which names the fields of the rows below.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "parsers/text.h"
#include "reconciler/imports/quota_report.h"
#include "reconciler/imports/quota_text.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kGpfsBlockBytes = 1024;

// With ':' for "%3A".
std::string without_percent_codes(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char code = 0;
    const char* const digits = text.data() + i + 1;
    const bool is_code = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2 &&
                         code != 0;
    plain += is_code ? static_cast<char>(code) : text[i];
    if (is_code) i += 2;
  }
  return plain;
}

class GpfsReader {
 public:
  void read(std::size_t number, std::string_view line) {
    if (line.starts_with("*** Report for ")) {
      unanswered_line_ = number;
      return;
    }
    fields_ = split(line, ":");
    if (fields_.size() < 3 || fields_[0] != "mmrepquota") {
      throw header_.empty() && unanswered_line_ != 0
          ? line_error(number, "this is mmrepquota's table for people; give it -Y")
          : unknown_line_error(number, line, "mmrepquota -Y");
    }
    if (fields_[2] == "HEADER") {
      header_ = fields_;
      unanswered_line_ = number;
      return;
    }
    if (header_.empty()) throw line_error(number, "the line with HEADER is missing above this row");
    if (fields_.size() != header_.size()) throw unknown_line_error(number, line, "mmrepquota -Y");
    line_ = number;
    rows_.push_back(row());
    unanswered_line_ = 0;
  }

  QuotaRows finish() && {
    if (unanswered_line_ != 0)
      throw line_error(unanswered_line_, "the report is cut short: no row follows this line");
    return std::move(rows_);
  }

 private:
  std::string_view field(std::string_view name) const {
    const auto found = std::ranges::find(header_, name);
    return found == header_.end() ? "" : fields_[static_cast<std::size_t>(found - header_.begin())];
  }

  // A count can fall below 0 when GPFS has lost track, until mmcheckquota is run.
  std::optional<std::int64_t> bytes_in(std::string_view name) const {
    const std::string_view text = field(name);
    if (text.empty()) throw line_error(line_, fmt::format("the row has no {}", name));
    const bool is_negative = text.starts_with('-');
    const std::int64_t bytes =
        bytes_on_line(line_, text.substr(is_negative ? 1 : 0), kGpfsBlockBytes);
    return is_negative ? std::nullopt : std::optional(bytes);
  }

  OwnerKind kind() const {
    const std::string_view type = field("quotaType");
    if (type == "USR") return OwnerKind::kUser;
    if (type == "GRP") return OwnerKind::kGroup;
    if (type == "FILESET") return OwnerKind::kAccount;
    throw line_error(line_, "quotaType is not USR, GRP or FILESET");
  }

  QuotaRow row() const {
    const std::string_view name = field("name").empty() ? field("id") : field("name");
    return {.line = line_,
            .file_system = valid_utf8(without_percent_codes(field("filesystemName"))),
            .fileset = valid_utf8(without_percent_codes(field("filesetname"))),
            .kind = kind(),
            .id = std::string(field("id")),
            .name = owner_on_line(line_, without_percent_codes(name)),
            .used_bytes = bytes_in("blockUsage"),
            .quota_bytes =
                quota_of(bytes_in("blockQuota").value_or(0), bytes_in("blockLimit").value_or(0)),
            .files = parse_file_count(field("filesUsage"))};
  }

  std::vector<std::string_view> header_;
  std::vector<std::string_view> fields_;
  std::size_t line_ = 0;
  std::size_t unanswered_line_ = 0;  // A title or header that has no row yet.
  QuotaRows rows_;
};

}  // namespace

std::optional<QuotaRows> gpfs_rows(std::string_view text) {
  if (!begins_with_line(text, [](std::string_view line) {
        return line.starts_with("mmrepquota:") || line.starts_with("*** Report for ");
      }))
    return std::nullopt;
  GpfsReader reader;
  for_each_report_line(
      text, [&](std::size_t number, std::string_view line) { reader.read(number, line); });
  return std::move(reader).finish();
}

}  // namespace jobmeter
