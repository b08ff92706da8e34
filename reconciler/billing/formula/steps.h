#pragma once

// A formula once it is compiled: its names are looked up and its types are known.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "parsers/formula.h"
#include "reconciler/billing/formula/variables.h"

namespace jobmeter {

struct FormulaStep {
  enum class Type : std::uint8_t {
    kOpen,
    kNumber,
    kText,
    kTest
  };  // A resource's type is kOpen at first.
  enum class Action : std::uint8_t {
    kConstant,
    kVariable,
    kResource,
    kNegate,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kMin,
    kMax,
    kCeil,
    kFloor,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kEqual,
    kUnequal,
    kMatches,
    kAnd,
    kOr,
    kNot,
    kIf,
    kCase,
    kDefault,
  };

  Action action = Action::kConstant;
  Type type = Type::kOpen;
  Fraction number;
  std::string text;  // A constant, or a resource's name.
  const Variable* variable = nullptr;
  std::size_t begin = 0;  // Of its word in the charge's text.
  std::size_t end = 0;
  std::vector<FormulaStep> operands;
};

// Throws FormulaError for a wrong name or type. The result is a number.
FormulaStep compile_formula(const FormulaSyntax& syntax, Subject subject);

}  // namespace jobmeter
