#pragma once

// `UNIT = FORMULA`, compiled once and then worked out for each run or day of an item.

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "reconciler/billing/formula/variables.h"

namespace jobmeter {

struct FormulaStep;

class Formula {
 public:
  struct Result {
    std::optional<Cost> amount;
    std::string fault;  // Why there is none: "gpus is unknown".
  };

  // Throws FormulaError.
  explicit Formula(std::string_view charge, Subject subject = Subject::kRun);

  const std::string& unit() const { return unit_; }
  // What stands after the equals sign, on one line.
  std::string_view text() const { return std::string_view(charge_).substr(formula_begin_); }
  bool uses(std::string_view variable) const { return variables_.contains(variable); }
  const std::set<std::string>& resources() const { return resources_; }
  // Its texts in quotes. Nothing if it has a pattern, and so tells apart names that it does not
  // spell.
  std::optional<std::set<std::string>> texts() const;

  Result evaluate(const FormulaInput& input) const;

  // The text with the run's values in place of the names.
  std::string filled_in(const FormulaInput& input) const;

  bool operator==(const Formula& other) const {
    return unit_ == other.unit_ && text() == other.text();
  }

 private:
  std::string charge_;
  std::string unit_;
  std::size_t formula_begin_ = 0;
  std::shared_ptr<const FormulaStep> root_;
  std::set<std::string_view> variables_;
  std::set<std::string> resources_;
};

}  // namespace jobmeter
