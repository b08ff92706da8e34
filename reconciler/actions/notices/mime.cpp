#include "reconciler/actions/notices/mime.h"

#include <Poco/Base64Encoder.h>
#include <Poco/Net/MailMessage.h>
#include <Poco/Net/MailRecipient.h>
#include <Poco/Net/StringPartSource.h>
#include <Poco/UUIDGenerator.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>
#include <stdexcept>

#include "parsers/text.h"

namespace jobmeter {
namespace {

// The library's encodeWord() cuts characters in two, folds no long ASCII, and leaves a name such as
// "=?utf-8?q?x?=" for the reader's program to decode.
std::string header_text(std::string_view raw) {
  constexpr std::size_t kLongestPlain = 200;
  constexpr std::size_t kBytesInAWord = 39;
  std::string text = printable(raw);
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  if (text.size() <= kLongestPlain && std::ranges::all_of(text, is_ascii) &&
      text.find("=?") == std::string::npos)
    return text;
  std::ostringstream words;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = std::min(begin + kBytesInAWord, text.size());
    while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
    words << (begin > 0 ? "\r\n " : "") << "=?UTF-8?B?";
    Poco::Base64Encoder encoder(words);
    encoder << text.substr(begin, end - begin);
    encoder.close();
    words << "?=";
  }
  return words.str();
}

std::string checked_address(const std::string& address) {
  if (is_mail_address(address)) return address;
  throw std::invalid_argument(fmt::format("'{}' is no mail address", address));
}

std::string sender_of(const Mailbox& from) {
  std::string name = header_text(from.name);
  if (!name.starts_with("=?")) {
    name = '"' +
           boost::replace_all_copy(boost::replace_all_copy(name, "\\", "\\\\"), "\"", "\\\"") + '"';
  }
  return from.name.empty() ? from.address : fmt::format("{} <{}>", name, from.address);
}

}  // namespace

std::string mime_of(const Mail& mail) {
  namespace net = Poco::Net;
  constexpr const char* kPlainText = "text/plain; charset=UTF-8";
  const std::string sender = checked_address(mail.from.address);
  net::MailMessage message;
  message.setSender(sender_of(mail.from));
  for (const std::string& address : mail.to)
    message.addRecipient({net::MailRecipient::PRIMARY_RECIPIENT, checked_address(address)});
  message.setSubject(header_text(mail.subject));
  message.set(
      "Message-ID",
      fmt::format("<{}{}>", Poco::UUIDGenerator::defaultGenerator().createRandom().toString(),
                  sender.substr(sender.find('@'))));
  message.set("Auto-Submitted", "auto-generated");  // So that no holiday reply comes back.
  message.set("Mime-Version", "1.0");
  const std::string text = boost::replace_all_copy(mail.text, "\n", "\r\n");
  if (mail.file) {
    // The message owns its parts.
    message.addContent(new net::StringPartSource(text, kPlainText));
    message.addAttachment(mail.file->name, new net::StringPartSource(
                                               mail.file->bytes, mail.file->type, mail.file->name));
  } else {
    message.setContentType(kPlainText);
    message.setContent(text);
  }
  std::ostringstream out;
  message.write(out);
  return boost::replace_all_copy(out.str(), "\r\n", "\n");
}

}  // namespace jobmeter
