#pragma once

// PDF is made from HTML, by another program.

#include <string>

namespace jobmeter {

inline constexpr const char* kUsualPdfConverter = "weasyprint";

// Runs `converter - -`. Throws if it is not there, fails, or writes something else than a PDF.
std::string pdf_of(const std::string& page, const std::string& converter);

}  // namespace jobmeter
