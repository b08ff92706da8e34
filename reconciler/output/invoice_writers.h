#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>

#include "reconciler/output/invoice_tables.h"

namespace jobmeter {

// Takes each invoice and then its runs, so that no month's runs need be held in memory.
class InvoiceWriter {
 public:
  virtual ~InvoiceWriter() = default;

  virtual void begin(const Invoice& invoice) = 0;
  virtual void add_run(const std::vector<Cell>& run) = 0;
  virtual void end() {}
  virtual void finish() {}
};

// `format` is table, csv, json or html.
std::unique_ptr<InvoiceWriter> invoice_writer(std::string_view format, std::ostream& out,
                                              const InvoiceSetting& setting);

}  // namespace jobmeter
