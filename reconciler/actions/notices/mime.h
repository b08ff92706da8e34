#pragma once

// A message as sendmail takes it.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/mail_address.h"

namespace jobmeter {

struct MailFile {
  std::string name;  // In plain ASCII.
  std::string type;
  std::string bytes;
};

// All text is UTF-8.
struct Mail {
  Mailbox from;
  std::vector<std::string> to;
  std::string subject;
  std::string text;
  std::optional<MailFile> file;
};

// In ASCII, with Unix line ends. Throws std::invalid_argument for what is no address.
std::string mime_of(const Mail& mail);

}  // namespace jobmeter
