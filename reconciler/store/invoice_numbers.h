#pragma once

// No invoice number is given twice, even if the database is lost and a backup takes its place. So
// the highest one is also noted in a file beside the database, FILE-invoice-number.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

inline constexpr const char* kInvoicePrefixSetting = "invoice_prefix";
// As it was typed: zeros in front set the width of all numbers.
inline constexpr const char* kFirstNumberSetting = "first_invoice_number";

struct GivenNumber {
  std::int64_t number = 0;
  std::string month;
  std::string payer;
  std::int64_t total_minor = 0;
  bool is_void = false;
};

struct GivenNumbers {
  std::vector<GivenNumber> known;  // In order.
  std::int64_t last = 0;           // After a restore, it may be above all of `known`.
};

// From a database of any format.
GivenNumbers given_numbers(SQLite::Database& sql);

// Stores as void the `given` numbers that the database lacks. Its next number follows them all.
void keep_numbers_taken(Database& database, const GivenNumbers& given);

std::int64_t last_invoice_number(const Database& database);  // 0 if none was given.

// Gives the next numbers to the invoices of the months that are being closed.
void number_invoices(Database& database, const std::string& after, const std::string& through);
// Returns the numbers that it made void.
std::vector<std::string> void_invoice_numbers(Database& database, const std::string& from_month);

std::optional<std::int64_t> noted_last_number(const std::filesystem::path& database);
// Never lowers the noted number.
void note_last_number(const std::filesystem::path& database, std::int64_t number);

// Of the payer's earlier invoices for that month, before it was reopened or a backup was restored.
std::vector<std::string> void_references_of(const Database& database, const std::string& month,
                                            const std::string& payer);

}  // namespace jobmeter
