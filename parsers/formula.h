#pragma once

// The grammar of a charge: `SU = 2 * max(cores, memory_gb / 4) * hours`. What its names mean, and
// whether its types fit, is for the caller to say.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

inline constexpr std::size_t kLongestFormulaBytes = 2000;
inline constexpr int kDeepestFormula = 40;

class FormulaError : public std::invalid_argument {
 public:
  FormulaError(const std::string& cause, std::size_t at) : std::invalid_argument(cause), at_(at) {}

  // The cause, and below it `text` with a caret under the place.
  std::vector<std::string> shown_in(std::string_view text) const;

 private:
  std::size_t at_;
};

struct FormulaSyntax {
  // An operator is a call too: "+", "<=", "and". A minus sign has one operand.
  enum class Kind : std::uint8_t { kNumber, kText, kName, kResource, kCall };

  Kind kind = Kind::kNumber;
  std::string text;       // Without quotes, and without `resource.`.
  std::size_t begin = 0;  // Offset of its own token in the charge's text, operands aside.
  std::size_t end = 0;
  std::vector<FormulaSyntax> operands;
};

struct ChargeSyntax {
  std::string unit;
  std::size_t formula_begin = 0;
  FormulaSyntax formula;
};

// Throws FormulaError.
ChargeSyntax parse_charge(std::string_view text);

// Letters of any alphabet, digits, '_' and '-'.
bool is_unit_name(std::string_view text);

}  // namespace jobmeter
