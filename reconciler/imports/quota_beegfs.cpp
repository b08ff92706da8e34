// BeeGFS 7's `beegfs-ctl --getquota --csv`, and BeeGFS 8's `beegfs quota list-usage`.

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <span>

#include "parsers/text.h"
#include "reconciler/imports/quota_report.h"
#include "reconciler/imports/quota_text.h"

namespace jobmeter {
namespace {

constexpr std::string_view kHeaderOf7 = "name,id,size,hard,files,hard";
constexpr std::string_view kPoolTitleOf7 = "Quota information for storage pool ";

std::optional<std::int64_t> beegfs_limit(std::size_t line, std::string_view text) {
  // Without a limit, some versions print the largest number that they have.
  constexpr std::size_t kDigitsOfNoLimit = 19;
  if (text == "unlimited" || text == "\u221E" || text == "?" || text.size() >= kDigitsOfNoLimit)
    return std::nullopt;
  return quota_of(0, bytes_on_line(line, text));
}

// The name is all that comes before the field `next`. It may have a space or a comma in it.
std::string name_before(std::size_t number, std::string_view line, std::string_view next) {
  line = line.substr(0, static_cast<std::size_t>(next.data() - line.data()));
  return owner_on_line(number, line.substr(0, line.find_last_not_of(" \t,") + 1));
}

QuotaRow row_of_7(std::size_t number, std::string_view line, std::string_view pool) {
  constexpr std::size_t kFieldsAfterName = 5;
  const auto all = split(line, ",");
  if (all.size() <= kFieldsAfterName || all.back().empty())
    throw unknown_line_error(number, line, "beegfs-ctl --getquota --csv");
  const auto fields = std::span(all).last(kFieldsAfterName);
  return {.line = number,
          .file_system = valid_utf8(pool),
          .id = std::string(fields[0]),
          .name = name_before(number, line, fields[0]),
          .used_bytes = bytes_on_line(number, fields[1]),
          .quota_bytes = beegfs_limit(number, fields[2]),
          .files = parse_file_count(fields[3])};
}

bool is_header_of_8(std::string_view line) {
  const auto words = split(line, " \t", EmptyParts::kDrop);
  constexpr std::array<std::string_view, 5> kLast = {"id", "type", "pool", "space", "inode"};
  return words.size() >= kLast.size() && words.size() <= kLast.size() + 1 &&
         std::ranges::equal(std::span(words).last(kLast.size()), kLast,
                            [](auto one, auto other) { return boost::iequals(one, other); });
}

// The first releases of 8 have no column for the name.
QuotaRow row_of_8(std::size_t number, std::string_view line) {
  constexpr std::size_t kFieldsAfterName = 5;
  const auto all = split(line, " \t", EmptyParts::kDrop);
  const auto fields = std::span(all).last(std::min(kFieldsAfterName, all.size()));
  const bool is_whole = fields.size() == kFieldsAfterName &&
                        (fields[1] == "user" || fields[1] == "group") &&
                        split(fields[3], "/").size() == 2 && split(fields[4], "/").size() == 2;
  if (!is_whole) throw unknown_line_error(number, line, "beegfs quota list-usage");
  const auto space = split(fields[3], "/");
  return {
      .line = number,
      .file_system = valid_utf8(fields[2]),
      .kind = fields[1] == "user" ? OwnerKind::kUser : OwnerKind::kGroup,
      .id = std::string(fields[0]),
      .name = all.size() > kFieldsAfterName ? name_before(number, line, fields[0])
                                            : owner_on_line(number, fields[0]),
      .used_bytes = space[0] == "?" ? std::nullopt : std::optional(bytes_on_line(number, space[0])),
      .quota_bytes = beegfs_limit(number, space[1]),
      .files = parse_file_count(fields[4].substr(0, fields[4].find('/')))};
}

}  // namespace

std::optional<QuotaRows> beegfs_rows(std::string_view text) {
  const bool is_8 = begins_with_line(text, is_header_of_8);
  if (begins_with_line(text, [](std::string_view line) { return line.starts_with("user/group "); }))
    throw std::runtime_error("this is beegfs-ctl's table for people; give it --csv");
  if (!is_8 && !begins_with_line(text, [](std::string_view line) { return line == kHeaderOf7; }))
    return std::nullopt;
  QuotaRows rows;
  std::string_view pool;
  for_each_report_line(text, [&](std::size_t number, std::string_view line) {
    if (line == kHeaderOf7 || (is_8 && is_header_of_8(line)) ||
        line.find("Quota usage information is fetched") != line.npos)
      return;
    if (line.starts_with(kPoolTitleOf7)) {
      pool = line.substr(kPoolTitleOf7.size());
      pool = pool.substr(0, pool.rfind(" (ID"));
    } else {
      rows.push_back(is_8 ? row_of_8(number, line) : row_of_7(number, line, pool));
    }
  });
  if (rows.empty()) throw std::runtime_error("the report is cut short: it has no row");
  return rows;
}

}  // namespace jobmeter
