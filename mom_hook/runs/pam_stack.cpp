#include "mom_hook/runs/pam_stack.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <sstream>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

struct SessionLine {
  std::string text;
  std::string control;
};

// A substack stays one line: what ends it does not end the stack around it.
void add_session_lines(const std::filesystem::path& file, std::vector<SessionLine>& lines,
                       int depth) {
  constexpr int kDeepestInclude = 8;
  const std::string text = depth > kDeepestInclude ? "" : read_file(file).value_or("");
  for (const std::string_view whole : split_lines(text)) {
    const std::string line(trimmed(whole.substr(0, whole.find('#'))));
    std::istringstream words(line);
    std::string type;
    std::string control;
    std::string module;
    words >> type >> control >> module;
    boost::to_lower(type);
    if (type == "@include") add_session_lines(file.parent_path() / control, lines, depth + 1);
    if (type != "session" && type != "-session") continue;
    if (control.starts_with('['))
      control = line.substr(0, line.find(']')).substr(line.find('[') + 1);
    boost::to_lower(control);
    if (control == "include") {
      add_session_lines(file.parent_path() / module, lines, depth + 1);
    } else {
      lines.push_back({line, control});
    }
  }
}

// Whether the line can pass over `count` others and let the login go on.
bool can_skip(const SessionLine& line, std::int64_t count) {
  return line.control == "sufficient" ||
         std::ranges::any_of(split(line.control, " "), [&](std::string_view choice) {
           const std::string_view action = choice.substr(choice.find('=') + 1);
           return action == "done" || to_integer(action).value_or(0) >= count;
         });
}

}  // namespace

PamStack read_pam_stack(const std::filesystem::path& file) {
  std::vector<SessionLine> lines;
  add_session_lines(file, lines, 0);
  const auto ours = std::ranges::find_if(lines, [](const SessionLine& line) {
    return line.text.find("jobmeter") != std::string::npos &&
           line.text.find("--pam") != std::string::npos;
  });
  if (ours == lines.end()) return {};
  for (auto line = lines.begin(); line != ours; ++line) {
    if (can_skip(*line, ours - line)) return {true, line->text};
  }
  return {.has_our_line = true};
}

}  // namespace jobmeter::node
