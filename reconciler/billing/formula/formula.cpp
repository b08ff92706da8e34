#include "reconciler/billing/formula/formula.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "reconciler/billing/formula/steps.h"

namespace jobmeter {
namespace {

using Step = FormulaStep;

// The first fault stands, and what is worked out after it is thrown away. `if`, `case`, `and` and
// `or` look only at what they need, so an unknown value in another branch does no harm.
class Evaluation {
 public:
  explicit Evaluation(const FormulaInput& input) : input_(input) {}

  std::string fault() const {
    if (fault_ == Fault::kNone) return "";
    if (fault_ == Fault::kDivisionByZero) return "division by zero";
    if (fault_ == Fault::kOverflow) return "overflow";
    return fmt::format("{}{} is {}", faulty_->action == Step::Action::kResource ? "resource." : "",
                       faulty_->text, fault_ == Fault::kUnknown ? "unknown" : "not a number");
  }

  Fraction number(const Step& step) {
    using enum Step::Action;
    const auto operand = [&](std::size_t index) { return number(step.operands[index]); };
    switch (step.action) {
      case kConstant:
        return step.number;
      case kVariable:
        return as_used(checked(step.variable->number(input_), Fault::kUnknown, step), step);
      case kResource:
        return as_used(checked(resource_number(text(step)), Fault::kNotANumber, step), step);
      case kNegate:
        return negative_of(operand(0));
      case kCeil:
        return {-floor_of(negative_of(operand(0)))};
      case kFloor:
        return {floor_of(operand(0))};
      case kIf:
      case kCase:
      case kDefault:
        return picked(step).number;
      default:
        Fraction value = operand(0);
        for (std::size_t i = 1; i < step.operands.size(); ++i)
          value = combined(step, value, operand(i));
        return value;
    }
  }

  std::string_view text(const Step& step) {
    if (step.action == Step::Action::kConstant) return step.text;
    if (step.action == Step::Action::kVariable)
      return checked(step.variable->text(input_), Fault::kUnknown, step);
    if (step.action != Step::Action::kResource) return picked(step).text;
    return checked(input_.run.requested_resource(step.text), Fault::kUnknown, step);
  }

 private:
  enum class Fault : std::uint8_t { kNone, kUnknown, kNotANumber, kDivisionByZero, kOverflow };

  Fraction as_used(Fraction given, const Step& name) {
    if (input_.used_parts == nullptr) return given;
    return checked(product_of(given, input_.used_parts->of(name.text)), Fault::kOverflow, name);
  }

  template <typename T>
  T checked(const std::optional<T>& value, Fault fault, const Step& step) {
    if (value) return *value;
    if (fault_ == Fault::kNone) {
      fault_ = fault;
      faulty_ = &step;
    }
    return T();
  }

  Fraction combined(const Step& step, Fraction one, Fraction other) {
    using enum Step::Action;
    if (step.action == kMin) return compare(one, other) <= 0 ? one : other;
    if (step.action == kMax) return compare(one, other) >= 0 ? one : other;
    if (step.action == kAdd || step.action == kSubtract) {
      return checked(sum_of(one, step.action == kAdd ? other : negative_of(other)),
                     Fault::kOverflow, step);
    }
    if (step.action == kDivide) {
      if (other.numerator == 0)
        return checked<Fraction>(std::nullopt, Fault::kDivisionByZero, step);
      other = inverse_of(other);
    }
    return checked(product_of(one, other), Fault::kOverflow, step);
  }

  // Of any type, so that it can be compared. A test is 0 or 1.
  struct Value {
    Fraction number;
    std::string_view text;
    bool operator==(const Value& other) const {
      return text == other.text && compare(number, other.number) == 0;
    }
  };

  Value value(const Step& step) {
    if (step.type == Step::Type::kText) return {.text = text(step)};
    return {step.type == Step::Type::kTest ? Fraction{holds(step) ? 1 : 0} : number(step)};
  }

  bool holds(const Step& step) {
    using enum Step::Action;
    const Step& first = step.operands.front();
    const Step& last = step.operands.back();
    switch (step.action) {
      case kNot:
        return !holds(first);
      case kAnd:
        return holds(first) && holds(last);
      case kOr:
        return holds(first) || holds(last);
      case kIf:
      case kCase:
      case kDefault:
        return picked(step).number.numerator != 0;
      default:
        const Value left = value(first);
        return related(step.action, left, value(last));
    }
  }

  static bool related(Step::Action action, const Value& left, const Value& right) {
    using enum Step::Action;
    if (action == kEqual || action == kUnequal) return (left == right) == (action == kEqual);
    if (action == kMatches)
      return fnmatch(std::string(right.text).c_str(), std::string(left.text).c_str(), 0) == 0;
    const int order = compare(left.number, right.number);
    if (order == 0) return action == kLessOrEqual || action == kGreaterOrEqual;
    return (order < 0) == (action == kLess || action == kLessOrEqual);
  }

  // The value of `if`, `case` or `default`.
  Value picked(const Step& step) {
    const std::vector<Step>& operands = step.operands;
    if (step.action == Step::Action::kIf) return value(operands[holds(operands[0]) ? 1 : 2]);
    if (fault_ != Fault::kNone) return {};
    const Value first = value(operands[0]);
    if (step.action == Step::Action::kDefault) {
      if (fault_ != Fault::kUnknown) return first;
      fault_ = Fault::kNone;
    }
    for (std::size_t key = 1; key + 1 < operands.size(); key += 2) {
      if (value(operands[key]) == first) return value(operands[key + 1]);
    }
    return value(operands.back());
  }

  const FormulaInput& input_;
  Fault fault_ = Fault::kNone;
  const Step* faulty_ = nullptr;
};

// Rounds the month so far, and not the day alone. So 31 days at a 31st of 0.125 are 0.125, and not
// a hair less, which would round to another cent.
std::optional<Cost> cost_of_day(Fraction value, std::int64_t day_of_month) {
  const auto cost_of_days = [&](std::int64_t days) {
    const auto product = product_of(value, {days});
    return product ? cost_of_run(*product) : std::nullopt;
  };
  const auto so_far = cost_of_days(day_of_month);
  const auto before = cost_of_days(day_of_month - 1);
  return so_far && before ? std::optional(*so_far - *before) : cost_of_run(value);
}

// In the order in which they are written.
void list_names(const Step& step, std::vector<const Step*>& names) {
  if (step.action == Step::Action::kVariable || step.action == Step::Action::kResource)
    names.push_back(&step);
  for (const Step& operand : step.operands) list_names(operand, names);
}

std::string value_text(const Step& name, const FormulaInput& input) {
  Evaluation evaluation(input);
  const std::string text = name.type == Step::Type::kText
                               ? fmt::format("\"{}\"", evaluation.text(name))
                               : format_fraction(evaluation.number(name));
  return evaluation.fault().empty() ? text : "unknown";
}

}  // namespace

Formula::Formula(std::string_view charge, Subject subject) : charge_(charge) {
  std::ranges::replace_if(
      charge_, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  charge_.erase(charge_.find_last_not_of(' ') + 1);
  const ChargeSyntax syntax = parse_charge(charge_);
  unit_ = syntax.unit;
  formula_begin_ = syntax.formula_begin;
  root_ = std::make_shared<const Step>(compile_formula(syntax.formula, subject));
  std::vector<const Step*> names;
  list_names(*root_, names);
  for (const Step* name : names) {
    if (name->variable != nullptr) {
      variables_.insert(name->variable->name);
    } else {
      resources_.insert(name->text);
    }
  }
}

std::optional<std::set<std::string>> Formula::texts() const {
  std::set<std::string> found;
  for (std::vector<const Step*> waiting = {root_.get()}; !waiting.empty();) {
    const Step& step = *waiting.back();
    waiting.pop_back();
    if (step.action == Step::Action::kMatches) return std::nullopt;
    if (step.action == Step::Action::kConstant && step.type == Step::Type::kText)
      found.insert(step.text);
    for (const Step& operand : step.operands) waiting.push_back(&operand);
  }
  return found;
}

Formula::Result Formula::evaluate(const FormulaInput& input) const {
  Evaluation evaluation(input);
  const Fraction value = evaluation.number(*root_);
  if (std::string fault = evaluation.fault(); !fault.empty()) return {.fault = std::move(fault)};
  if (value.numerator < 0) return {.fault = "the result is negative"};
  const auto amount =
      input.item != nullptr ? cost_of_day(value, input.item->day_of_month) : cost_of_run(value);
  return {amount, amount ? "" : "overflow"};
}

std::string Formula::filled_in(const FormulaInput& input) const {
  std::vector<const Step*> names;
  list_names(*root_, names);
  std::string text;
  std::size_t copied = formula_begin_;
  for (const Step* name : names) {
    text.append(charge_, copied, name->begin - copied).append(value_text(*name, input));
    copied = name->end;
  }
  return text.append(charge_, copied);
}

}  // namespace jobmeter
