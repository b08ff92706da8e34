#include "reconciler/billing/formula/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace jobmeter {
namespace {

using StepType = FormulaStep::Type;
using Action = FormulaStep::Action;

struct Operation {
  std::string_view name;
  Action action;
  std::size_t least_operands;
  std::size_t most_operands;
  StepType operands;  // Open where they only have to agree.
  StepType result;    // Open where it is that of the operands.
  std::string_view usage;
};

constexpr std::size_t kMany = kLongestFormulaBytes;
constexpr auto kOperations = [] {
  using enum FormulaStep::Type;
  return std::to_array<Operation>({
      {"-", Action::kNegate, 1, 1, kNumber, kNumber},
      {"-", Action::kSubtract, 2, 2, kNumber, kNumber},
      {"+", Action::kAdd, 2, 2, kNumber, kNumber},
      {"*", Action::kMultiply, 2, 2, kNumber, kNumber},
      {"/", Action::kDivide, 2, 2, kNumber, kNumber},
      {"<", Action::kLess, 2, 2, kNumber, kTest},
      {"<=", Action::kLessOrEqual, 2, 2, kNumber, kTest},
      {">", Action::kGreater, 2, 2, kNumber, kTest},
      {">=", Action::kGreaterOrEqual, 2, 2, kNumber, kTest},
      {"==", Action::kEqual, 2, 2, kOpen, kTest},
      {"=", Action::kEqual, 2, 2, kOpen, kTest},
      {"!=", Action::kUnequal, 2, 2, kOpen, kTest},
      {"and", Action::kAnd, 2, 2, kTest, kTest},
      {"or", Action::kOr, 2, 2, kTest, kTest},
      {"not", Action::kNot, 1, 1, kTest, kTest},
      {"min", Action::kMin, 2, kMany, kNumber, kNumber, "min(a, b, ...)"},
      {"max", Action::kMax, 2, kMany, kNumber, kNumber, "max(a, b, ...)"},
      {"ceil", Action::kCeil, 1, 1, kNumber, kNumber, "ceil(x)"},
      {"floor", Action::kFloor, 1, 1, kNumber, kNumber, "floor(x)"},
      {"if", Action::kIf, 3, 3, kOpen, kOpen, "if(test, a, b)"},
      {"case", Action::kCase, 4, kMany, kOpen, kOpen, "case(x, key, value, ..., otherwise)"},
      {"default", Action::kDefault, 2, 2, kOpen, kOpen, "default(x, if_unknown)"},
      {"matches", Action::kMatches, 2, 2, kText, kTest, "matches(text, \"R*\")"},
  });
}();

const Operation& operation_of(const FormulaSyntax& call) {
  const std::size_t count = call.operands.size();
  std::vector<std::string_view> functions;
  for (const Operation& one : kOperations) {
    const bool fits = count >= one.least_operands && count <= one.most_operands &&
                      (one.action != Action::kCase || count % 2 == 0);
    if (one.name == call.text && fits) return one;
    if (one.usage.empty()) continue;
    if (one.name == call.text) throw FormulaError(fmt::format("write {}", one.usage), call.begin);
    functions.push_back(one.name);
  }
  throw FormulaError(
      fmt::format("there is no function '{}', only {}", call.text, fmt::join(functions, ", ")),
      call.begin);
}

const Variable& variable_of(const FormulaSyntax& name, Subject subject) {
  std::vector<std::string_view> names;
  for (const Variable& variable : formula_variables(subject)) {
    if (variable.name == name.text) return variable;
    names.push_back(variable.name);
  }
  throw FormulaError(
      fmt::format("there is no '{}'. Text needs quotes, and the names are {}{}", name.text,
                  fmt::join(names, ", "), subject == Subject::kRun ? " and resource.NAME" : ""),
      name.begin);
}

// Whether the step may give that operand as its own value.
bool is_result(const FormulaStep& step, std::size_t index) {
  if (step.action == Action::kIf) return index > 0;
  if (step.action != Action::kCase) return step.action == Action::kDefault;
  return index > 0 && (index % 2 == 0 || index + 1 == step.operands.size());
}

std::vector<FormulaStep*> operands_of(FormulaStep& step, bool results) {
  std::vector<FormulaStep*> chosen;
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    if (is_result(step, i) == results) chosen.push_back(&step.operands[i]);
  }
  return chosen;
}

void require_type(FormulaStep& step, StepType type) {
  constexpr std::array kTypeNames = {"a resource", "a number", "text", "a test"};
  if (step.type == type) return;
  if (step.type != StepType::kOpen || type == StepType::kTest) {
    throw FormulaError(fmt::format("this is {}, but {} is needed",
                                   kTypeNames.at(static_cast<std::size_t>(step.type)),
                                   kTypeNames.at(static_cast<std::size_t>(type))),
                       step.begin);
  }
  step.type = type;
  for (FormulaStep* result : operands_of(step, true)) require_type(*result, type);
}

// Gives all the type of the first that has one, or else `otherwise`.
StepType agree(const std::vector<FormulaStep*>& steps, StepType otherwise) {
  const auto typed = std::ranges::find_if(
      steps, [](const FormulaStep* step) { return step->type != StepType::kOpen; });
  const StepType type = typed == steps.end() ? otherwise : (*typed)->type;
  for (FormulaStep* step : steps) require_type(*step, type);
  return type;
}

void type_call(FormulaStep& step, const Operation& operation) {
  const StepType wanted = step.action == Action::kIf ? StepType::kTest : operation.operands;
  const std::vector<FormulaStep*> inputs = operands_of(step, false);
  if (wanted == StepType::kOpen) {
    agree(inputs, StepType::kText);
  } else {
    for (FormulaStep* input : inputs) require_type(*input, wanted);
  }
  step.type = operation.result != StepType::kOpen ? operation.result
                                                  : agree(operands_of(step, true), StepType::kOpen);
}

FormulaStep compiled(const FormulaSyntax& syntax, Subject subject) {
  using Kind = FormulaSyntax::Kind;
  FormulaStep step{.text = syntax.text, .begin = syntax.begin, .end = syntax.end};
  if (syntax.kind == Kind::kNumber) {
    const auto number = parse_fraction(syntax.text);
    if (!number) throw FormulaError("this number has too many digits", syntax.begin);
    step.number = *number;
    step.type = StepType::kNumber;
  } else if (syntax.kind == Kind::kText) {
    step.type = StepType::kText;
  } else if (syntax.kind == Kind::kResource) {
    if (subject != Subject::kRun) throw FormulaError("only a job requests resources", syntax.begin);
    step.action = Action::kResource;
  } else if (syntax.kind == Kind::kName) {
    step.action = Action::kVariable;
    step.variable = &variable_of(syntax, subject);
    step.type = step.variable->number != nullptr ? StepType::kNumber : StepType::kText;
  } else {
    const Operation& operation = operation_of(syntax);
    step.action = operation.action;
    for (const FormulaSyntax& operand : syntax.operands)
      step.operands.push_back(compiled(operand, subject));
    type_call(step, operation);
  }
  return step;
}

}  // namespace

FormulaStep compile_formula(const FormulaSyntax& syntax, Subject subject) {
  FormulaStep step = compiled(syntax, subject);
  require_type(step, StepType::kNumber);
  return step;
}

}  // namespace jobmeter
