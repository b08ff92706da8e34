#include "parsers/slurm/dump.h"

#include "parsers/typed_text.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

struct DumpState {
  void set_title(std::string_view text) { line.title = text; }
  bool set_name(std::string_view text) {
    line.name = without_outer_spaces(unquoted(text));
    return !line.name.empty();
  }
  void add_key(std::string_view text) { line.settings.push_back({without_outer_spaces(text), ""}); }
  void set_value(std::string_view text) {
    line.settings.back().value = without_outer_spaces(unquoted(text));
  }

  DumpLine line;
};

constexpr bool is_dump_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_in_bare_value(char c) { return c != ':' && c != '\'' && c != '"' && c != '#'; }
constexpr bool is_in_dump_key(char c) { return is_in_bare_value(c) && c != '='; }
template <char kQuote>
constexpr bool is_inside(char c) {
  return c != kQuote;
}

const auto kDumpBlanks = -RunOf<is_dump_blank>();
const auto kDumpWord =
    x3::raw[('\'' >> -RunOf<is_inside<'\''>>() >> '\'') | ('"' >> -RunOf<is_inside<'"'>>() >> '"') |
            RunOf<is_in_bare_value>()];
// ColdFront leaves settings empty, and cuts a time such as 2:00:00 into three.
const auto kDumpSetting = x3::raw[RunOf<is_in_dump_key>()][kCall<&DumpState::add_key>] >>
                          -('=' >> kDumpBlanks >> -kDumpWord[kCall<&DumpState::set_value>] >>
                            kDumpBlanks);
const auto kDumpEntry = x3::raw[RunOf<is_letter>()][kCall<&DumpState::set_title>] >> kDumpBlanks >>
                        '-' >> kDumpBlanks >> kDumpWord[kCall<&DumpState::set_name>] >>
                        kDumpBlanks >> *(':' >> -kDumpSetting);
const auto kDumpEnd = x3::lit('#') | x3::eoi;
const auto kDumpLine = kDumpBlanks >> (kDumpEnd | (kDumpEntry >> kDumpEnd));

}  // namespace

std::optional<DumpLine> parse_dump_line(std::string_view line) {
  DumpState state;
  if (!parses_start(line, kDumpLine, state)) return std::nullopt;
  return std::move(state.line);
}

}  // namespace jobmeter
