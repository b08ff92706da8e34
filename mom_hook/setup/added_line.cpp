#include "mom_hook/setup/added_line.h"

#include <fmt/format.h>

#include <sstream>

#include "parsers/text.h"

namespace jobmeter::node::setup {
namespace {

constexpr std::string_view kAddedBy = "# Added by jobmeter-node install";
constexpr std::string_view kToNewFile = ", as was this file";
constexpr std::string_view kToUnfinishedLine = ", as was the line break above";

}  // namespace

std::string setting_of(std::string_view line) {
  std::istringstream words{std::string(line.substr(0, line.find('#')))};
  std::string setting;
  for (std::string word; words >> word;) setting += (setting.empty() ? "" : " ") + word;
  return setting;
}

std::string with_added_line(const FileText& text, std::string_view line) {
  if (!text) return fmt::format("{}{}\n{}\n", kAddedBy, kToNewFile, line);
  if (text->empty() || text->ends_with('\n')) {
    return fmt::format("{}{}\n{}\n", *text, kAddedBy, line);
  }
  return fmt::format("{}\n{}{}\n{}\n", *text, kAddedBy, kToUnfinishedLine, line);
}

FileText without_added_lines(const FileText& text, const LineTest& is_ours) {
  if (!text) return text;
  std::string kept;
  std::string_view comment;  // Ours, unless the site has written below it.
  for (const std::string_view line : split_lines(*text)) {
    if (line.starts_with(kAddedBy)) {
      comment = line;
    } else if (!is_ours(setting_of(line))) {
      kept.append(*text, line.data() - text->data(), line.size() + 1);
      comment = {};
    }
  }
  if (comment.ends_with(kToNewFile) && kept.empty()) return std::nullopt;
  if (comment.ends_with(kToUnfinishedLine) && !kept.empty()) kept.pop_back();
  return kept;
}

bool has_added_line(const FileText& text) {
  return text && text->find(kAddedBy) != std::string::npos;
}

std::optional<std::string> last_setting(const FileText& text, const LineTest& test) {
  std::optional<std::string> last;
  const std::string lines = text.value_or("");
  for (const std::string_view line : split_lines(lines)) {
    if (std::string setting = setting_of(line); test(setting)) last = std::move(setting);
  }
  return last;
}

}  // namespace jobmeter::node::setup
