#include "parsers/formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "parsers/text.h"
#include "parsers/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr bool is_formula_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool is_word_byte(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_unit_byte(char c) { return is_word_byte(c) || c == '-' || (c & 0x80) != 0; }

// Operands and open calls wait on two stacks. An action that finds a mistake throws, so the grammar
// never backs out of what it has pushed.
class FormulaBuilder {
 public:
  using Kind = FormulaSyntax::Kind;

  explicit FormulaBuilder(std::string_view text) : text_(text) {}
  ChargeSyntax charge();

  // Rules that are used more than once. Each returns the length that it matched.
  std::size_t expression(std::string_view rest);
  std::size_t comparison(std::string_view rest);
  std::size_t value(std::string_view rest);

  void set_unit(std::string_view unit) { charge_.unit = unit; }
  void begin_formula(std::string_view here) { charge_.formula_begin = offset_of(here); }
  void add_number(std::string_view word) { operands_.push_back(leaf(Kind::kNumber, word, word)); }
  void add_text(std::string_view word) {
    operands_.push_back(leaf(Kind::kText, word, unquoted(word)));
  }
  void add_name(std::string_view word) { operands_.push_back(leaf(Kind::kName, word, word)); }
  void add_resource(std::string_view word) {
    operands_.push_back(leaf(Kind::kResource, word, unquoted(word.substr(word.find('.') + 1))));
  }
  void open_call(std::string_view word) {
    calls_.emplace_back(leaf(Kind::kCall, word, word), operands_.size());
  }
  void open_infix(std::string_view word) {
    open_call(word);
    --calls_.back().second;
  }
  void close_call() {
    auto [call, first] = std::move(calls_.back());
    calls_.pop_back();
    const auto operands = operands_.begin() + static_cast<std::ptrdiff_t>(first);
    call.operands.assign(std::make_move_iterator(operands),
                         std::make_move_iterator(operands_.end()));
    operands_.resize(first);
    operands_.push_back(std::move(call));
  }

  void lack_unit(std::string_view here) const {
    fail("a charge begins with its unit, as in SU = cores * hours", here);
  }
  void lack_value(std::string_view here) const {
    const bool quote = text_.find_first_of("\"'", offset_of(here)) == offset_of(here);
    fail(quote ? "this quote is never closed" : "a number, a name or a bracket is missing", here);
  }
  void lack_bracket(std::string_view here) const {
    fail("an operator or a closing bracket is missing", here);
  }
  void lack_end(std::string_view here) const {
    const bool comma = text_.substr(offset_of(here)).starts_with(',');
    fail(comma ? "decimals are written with a point" : "an operator is missing", here);
  }

 private:
  template <typename Grammar>
  std::size_t length_of(const Grammar& rule, std::string_view rest) {
    const char* at = rest.data();
    const char* const end = at + rest.size();
    const bool matched =
        rule.parse(at, end, x3::make_context<StateTag>(*this), x3::unused, x3::unused);
    return matched ? static_cast<std::size_t>(at - rest.data()) : kNoMatch;
  }

  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }
  FormulaSyntax leaf(Kind kind, std::string_view word, std::string_view text) const {
    return {kind, std::string(text), offset_of(word), offset_of(word) + word.size()};
  }
  [[noreturn]] void fail(const std::string& cause, std::string_view here) const {
    throw FormulaError(cause, offset_of(here));
  }

  std::string_view text_;
  ChargeSyntax charge_;
  std::vector<FormulaSyntax> operands_;
  std::vector<std::pair<FormulaSyntax, std::size_t>>
      calls_;  // Each with its first operand's place.
  int depth_ = 0;
};

using Builder = FormulaBuilder;

template <auto Method>
auto at_this_place() {
  return x3::raw[x3::eps][kCall<Method>];
}

const auto kGap = -RunOf<is_formula_space>();
const auto kWord = RunOf<is_word_byte>();
const auto kQuotedText = ('"' >> *~x3::char_('"') >> '"') | ('\'' >> *~x3::char_('\'') >> '\'');
const auto kFigures = RunOf<is_digit>();
const auto kDecimalNumber = ((kFigures >> -('.' >> -kFigures)) | ('.' >> kFigures)) >>
                            -(x3::char_("eE") >> -x3::char_("+-") >> kFigures);
const auto kCloseCall = x3::eps[kCall<&Builder::close_call>];
const auto kClosingBracket = ')' | at_this_place<&Builder::lack_bracket>();
const auto kExpression = Measured<&Builder::expression>();
const auto kFunctionCall = x3::raw[kWord >> &(kGap >> '(')][kCall<&Builder::open_call>] >> kGap >>
                           '(' >> kExpression % ',' >> kClosingBracket >> kCloseCall;
const auto kValueRule =
    (x3::raw[kDecimalNumber][kCall<&Builder::add_number>] |
     x3::raw[kQuotedText][kCall<&Builder::add_text>] |
     x3::raw["resource." >> (kWord | kQuotedText)][kCall<&Builder::add_resource>] | kFunctionCall |
     x3::raw[kWord][kCall<&Builder::add_name>] | ('(' >> kExpression >> kClosingBracket) |
     at_this_place<&Builder::lack_value>()) >>
    kGap;

template <typename Operator, typename Operand>
auto prefixed(const Operator& sign, const Operand& operand) {
  return (x3::raw[sign][kCall<&Builder::open_call>] >> kGap >> operand >> kCloseCall) | operand;
}

template <typename Operator, typename Operand>
auto chain_of(const Operator& sign, const Operand& operand) {
  return operand >> *(x3::raw[sign][kCall<&Builder::open_infix>] >> kGap >> operand >> kCloseCall);
}

const auto kSignedValue = prefixed(x3::lit('-'), Measured<&Builder::value>());
const auto kComparator = x3::lit("<=") | ">=" | "==" | "!=" | '<' | '>' | '=';
const auto kComparisonRule =
    chain_of(kComparator, chain_of(x3::char_("+-"), chain_of(x3::char_("*/"), kSignedValue)));
const auto kNegation = prefixed("not" >> !kWord, Measured<&Builder::comparison>());
const auto kExpressionRule = kGap >> chain_of("or" >> !kWord, chain_of("and" >> !kWord, kNegation));
const auto kChargeRule = kGap >> ((x3::raw[RunOf<is_unit_byte>()][kCall<&Builder::set_unit>] >>
                                   kGap >> '=') |
                                  at_this_place<&Builder::lack_unit>()) >>
                         kGap >> at_this_place<&Builder::begin_formula>() >> kExpression >>
                         (x3::eoi | at_this_place<&Builder::lack_end>());

std::size_t FormulaBuilder::value(std::string_view rest) { return length_of(kValueRule, rest); }

std::size_t FormulaBuilder::comparison(std::string_view rest) {
  return length_of(kComparisonRule, rest);
}

std::size_t FormulaBuilder::expression(std::string_view rest) {
  if (++depth_ > kDeepestFormula)
    fail(fmt::format("brackets may be {} deep at most", kDeepestFormula), rest);
  const std::size_t length = length_of(kExpressionRule, rest);
  --depth_;
  return length;
}

ChargeSyntax FormulaBuilder::charge() {
  length_of(kChargeRule, text_);
  charge_.formula = std::move(operands_.back());
  return std::move(charge_);
}

}  // namespace

std::vector<std::string> FormulaError::shown_in(std::string_view text) const {
  std::string line(text.substr(0, kLongestFormulaBytes));
  std::ranges::replace_if(line, is_formula_space, ' ');
  const auto columns = std::ranges::count_if(printable(line.substr(0, at_)),
                                             [](char c) { return (c & 0xC0) != 0x80; });
  return {what(), printable(line), std::string(static_cast<std::size_t>(columns), ' ') + '^'};
}

ChargeSyntax parse_charge(std::string_view text) {
  if (text.size() > kLongestFormulaBytes) {
    throw FormulaError(fmt::format("a charge may have {} bytes at most", kLongestFormulaBytes), 0);
  }
  return FormulaBuilder(text).charge();
}

bool is_unit_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_unit_byte);
}

}  // namespace jobmeter
