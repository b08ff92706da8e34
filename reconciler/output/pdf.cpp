#include "reconciler/output/pdf.h"

#include <fmt/format.h>

#include <stdexcept>

#include "common/run_program.h"

namespace jobmeter {

std::string pdf_of(const std::string& page, const std::string& converter) {
  // It takes some seconds for each 100 kB.
  constexpr unsigned kLeastPatienceS = 120;
  constexpr std::size_t kBytesForASecond = 2000;
  if (!can_run(converter)) {
    throw std::runtime_error(fmt::format(
        "a PDF needs the program {}, which is not there. Install the package weasyprint, or print "
        "--format html from a browser",
        converter));
  }
  std::string pdf;
  run_checked({converter, "-", "-"},
              {.input = page,
               .timeout_s = kLeastPatienceS + static_cast<unsigned>(page.size() / kBytesForASecond),
               .on_output = [&](std::string_view bytes) { pdf += bytes; },
               .is_killed_when_late = true});
  if (!pdf.starts_with("%PDF-")) throw std::runtime_error(converter + " wrote no PDF");
  return pdf;
}

}  // namespace jobmeter
