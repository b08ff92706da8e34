#include "reconciler/web/callers.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "parsers/text.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/web/munge.h"

namespace jobmeter {
namespace {

constexpr std::size_t kLongestUserName = 256;

// The time that it takes does not tell how much of a guess was right.
bool is_secret(std::string_view guess, std::string_view secret) {
  if (guess.size() != secret.size()) return false;
  int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference |= guess[i] ^ secret[i];
  return difference == 0;
}

std::string cookie_in(const HttpRequest& request, const std::string& name) {
  const std::string cookies = "; " + request.header("cookie").value_or("");
  const std::string start = fmt::format("; {}=", name);
  const std::size_t at = cookies.find(start);
  if (at == std::string::npos) return "";
  const std::string rest = cookies.substr(at + start.size());
  return rest.substr(0, rest.find(';'));
}

}  // namespace

Identify by_munge(std::string socket, std::vector<std::string> other_addresses) {
  return [socket = std::move(socket), others = std::move(other_addresses)](
             const HttpRequest& request, QueryParameters&) {
    const std::string text = request.header("authorization").value_or("");
    if (!text.starts_with("MUNGE:")) {
      throw HttpError(401,
                      "this port is for the jobmeter command, which sends a MUNGE credential. A "
                      "browser has to come through the site's proxy");
    }
    const Credential credential = check_credential(socket, text);
    const auto is_for = [&](const std::string& address) {
      return credential.binding == binding_of(request, address);
    };
    if (!is_for(request.local_address) && std::ranges::none_of(others, is_for)) {
      throw HttpError(401, fmt::format("the credential was made for another request, or for "
                                       "another address than {}",
                                       request.local_address));
    }
    const auto user = name_of_user(credential.uid);
    if (!user)
      throw HttpError(401, fmt::format("the service's host has no user {}", credential.uid));
    return Identity{*user, credential.uid == 0};
  };
}

Identify by_proxy_header() {
  return [](const HttpRequest& request, QueryParameters&) {
    const std::string user = request.header("x-remote-user").value_or("");
    // Apache writes "(null)" for a variable that is not set.
    if (user.empty() || user == "(null)" || user.size() > kLongestUserName ||
        printable(user) != user) {
      throw HttpError(401, "the proxy has not said who you are, in one header X-Remote-User");
    }
    return Identity{user};
  };
}

Identify by_token(std::string token, std::string user) {
  return [token = std::move(token), user = std::move(user)](const HttpRequest& request,
                                                            QueryParameters& query) {
    // Cookies do not tell ports apart.
    const std::string& address = request.local_address;
    const std::string cookie = "jobmeter-" + address.substr(address.rfind(':') + 1);
    const auto in_link = query.extract("token");
    if (!is_secret(in_link ? in_link.mapped().back() : cookie_in(request, cookie), token))
      throw HttpError(401, "open the link that `jobmeter serve --try` printed");
    Identity identity{user};
    if (in_link) {
      identity.headers.emplace(
          "set-cookie", fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict", cookie, token));
    }
    return identity;
  };
}

std::string random_token() {
  std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace jobmeter
