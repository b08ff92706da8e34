#include "reconciler/output/invoice_writers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "parsers/text.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

template <typename T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class TextInvoices : public InvoiceWriter {
 public:
  TextInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {}

  void begin(const Invoice& invoice) override {
    if (!std::exchange(first_, false)) out_ << "\n\n";
    out_ << printable(fmt::format("== Invoice for {}, {} ==", invoice.payer, invoice.month)) << '\n'
         << printable(setting_.state()) << '\n';
    for (const InvoiceSection& section : invoice_sections(invoice, setting_)) {
      out_ << '\n' << section.title << '\n';
      Listing listing(out_, Format::kTable, section.columns);
      for (const auto& row : section.rows) listing.add(row);
      listing.finish();
    }
  }

  void add_run(const std::vector<Cell>& run) override {
    if (!runs_) runs_.emplace(out_, Format::kTable, invoiced_run_columns());
    runs_->add(run);
  }

  void end() override {
    if (!runs_) return;
    out_ << "\nRuns\n";
    runs_->finish();
    runs_.reset();
  }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  std::optional<Listing> runs_;
  bool first_ = true;
};

// One table: of lines, or else of runs.
class CsvInvoices : public InvoiceWriter {
 public:
  CsvInvoices(std::ostream& out, const InvoiceSetting& setting)
      : setting_(setting), listing_(out, Format::kCsv, columns(setting)) {}

  void begin(const Invoice& invoice) override {
    first_cells_ = {invoice.month, invoice.payer};
    if (setting_.with_runs) return;
    const Currency& currency = setting_.policy.currency;
    const std::vector<Cell> last_cells = {Cell::number(currency.format(invoice.total_minor)),
                                          currency.code, setting_.closed ? "closed" : "open"};
    for (std::size_t i = 0; i < invoice.lines.size(); ++i) {
      add_run(concatenated(invoice_line_cells(invoice, i, setting_), last_cells));
    }
  }

  void add_run(const std::vector<Cell>& run) override {
    listing_.add(concatenated(first_cells_, run));
  }

 private:
  static std::vector<Column> columns(const InvoiceSetting& setting) {
    return concatenated<Column>(
        {"month", "payer"}, setting.with_runs
                                ? invoiced_run_columns()
                                : concatenated<Column>(invoice_line_columns(),
                                                       {"invoice_total", "currency", "status"}));
  }

  const InvoiceSetting& setting_;
  Listing listing_;
  std::vector<Cell> first_cells_;
};

class JsonInvoices : public InvoiceWriter {
 public:
  JsonInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {
    out_ << '[';
  }

  void begin(const Invoice& invoice) override {
    std::string object = to_json_object(invoice_columns(), invoice_cells(invoice, setting_));
    object.pop_back();  // Its closing brace, as more members follow.
    out_ << std::exchange(before_invoice_, ",\n") << object << ",\n \"lines\": [";
    for (std::size_t i = 0; i < invoice.lines.size(); ++i) {
      out_ << (i == 0 ? "\n  " : ",\n  ")
           << to_json_object(invoice_line_columns(), invoice_line_cells(invoice, i, setting_));
    }
    if (setting_.with_runs) out_ << "],\n \"runs\": [";
    before_run_ = "\n  ";
  }

  void add_run(const std::vector<Cell>& run) override {
    out_ << std::exchange(before_run_, ",\n  ") << to_json_object(run_columns_, run);
  }

  void end() override { out_ << "]}"; }
  void finish() override { out_ << "\n]\n"; }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  const std::vector<Column> run_columns_ = invoiced_run_columns();
  const char* before_invoice_ = "\n";
  const char* before_run_ = "";
};

// A payer has no use for paths on the server.
std::vector<Column> columns_for_payers() {
  std::vector<Column> columns = invoiced_run_columns();
  std::ranges::find(columns, "log_line", &Column::name)->heading.clear();
  return columns;
}

class HtmlInvoices : public InvoiceWriter {
 public:
  HtmlInvoices(std::ostream& out, const InvoiceSetting& setting) : out_(out), setting_(setting) {
    out_ << html_page_start("Invoices for " + setting.month);
  }

  void begin(const Invoice& invoice) override {
    payer_ = invoice.payer;
    const Currency& currency = setting_.policy.currency;
    out_ << fmt::format(
        "<article class=\"invoice\">\n<header><div><p class=\"kicker\">Invoice for {}</p>"
        "<h1>{}</h1><p class=\"note\">{}</p></div>"
        "<div class=\"due\"><p class=\"kicker\">Total</p><p>{} {}</p></div></header>\n",
        html_text(invoice.month), html_text(invoice.payer), html_text(setting_.state()),
        with_thousands(currency.format(invoice.total_minor)), html_text(currency.code));
    const char* style = "totalled";
    for (const InvoiceSection& section : invoice_sections(invoice, setting_)) {
      out_ << "<h2>" << html_text(section.title) << "</h2>\n"
           << html_table(section.columns, section.rows, std::exchange(style, "notes"));
    }
    out_ << fmt::format(
        "<p class=\"note\">A run belongs to the month in which it ended ({}), and is priced by "
        "the rate in force at its start. Core hours are cores held, and CPU hours are processor "
        "time used. Each line is rounded once.</p>\n",
        html_text(setting_.calendar.zone_name()));
  }

  void add_run(const std::vector<Cell>& run) override {
    if (!std::exchange(in_runs_, true)) {
      std::vector<bool> numeric;
      numeric.reserve(run_columns_.size());
      for (const Column& column : run_columns_) {
        numeric.push_back(column.name.ends_with("hours") || column.name == "kwh" ||
                          column.name == "cost");
      }
      runs_ = HtmlTable{run_columns_, numeric};
      out_ << "<section class=\"runs\"><h2>"
           << html_text(fmt::format("Runs of {}, {}", payer_, setting_.month)) << "</h2>\n"
           << runs_.start("dense");
    }
    out_ << runs_.row(run);
  }

  void end() override {
    if (std::exchange(in_runs_, false)) out_ << HtmlTable::kEnd << "</section>\n";
    out_ << "</article>\n";
  }

  void finish() override {
    if (payer_.empty())
      out_ << "<p>There is no invoice for " << html_text(setting_.month) << ".</p>\n";
    out_ << kHtmlPageEnd;
  }

 private:
  std::ostream& out_;
  const InvoiceSetting& setting_;
  const std::vector<Column> run_columns_ = columns_for_payers();
  HtmlTable runs_;
  bool in_runs_ = false;
  std::string payer_;
};

}  // namespace

std::unique_ptr<InvoiceWriter> invoice_writer(std::string_view format, std::ostream& out,
                                              const InvoiceSetting& setting) {
  if (format == "csv") return std::make_unique<CsvInvoices>(out, setting);
  if (format == "json") return std::make_unique<JsonInvoices>(out, setting);
  if (format == "html") return std::make_unique<HtmlInvoices>(out, setting);
  return std::make_unique<TextInvoices>(out, setting);
}

}  // namespace jobmeter
