#include "web/api/http.h"

#include <httplib.h>
#include <poll.h>

#include <array>

#include "web/files.h"
#include "web/page.h"
#include "web/people.h"

namespace quern::web {
namespace {

constexpr std::size_t most_head_bytes = 32 << 10;
constexpr std::size_t most_body_bytes = 256 << 10;
constexpr std::size_t most_path_bytes = 512;
constexpr std::chrono::seconds patience{10};

#ifdef QUERN_HTTPLIB_HAS_NO_LIMITS
/// These releases of the library take a head of any length and slowness, from anyone.
class LimitedStream final : public httplib::Stream {
 public:
  explicit LimitedStream(int socket) : socket_(socket) {}

  /// The library matches a range by recursion, and the page needs none.
  bool has_fit_head() {
    while (bytes_.find("\r\n\r\n") == std::string::npos) {
      if (bytes_.size() > most_head_bytes || !receive()) {
        return false;
      }
    }
    return strcasestr(bytes_.substr(0, bytes_.find("\r\n\r\n")).c_str(), "\nrange") == nullptr &&
           bytes_.find('\0') > bytes_.find("\r\n\r\n");
  }

  /// A socket that closes with bytes unread may take the answer with it.
  void finish() {
    shutdown(socket_, SHUT_WR);
    end_ = std::min(end_, std::chrono::steady_clock::now() + std::chrono::seconds(1));
    while (receive()) {
      bytes_.clear();
    }
  }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* out, std::size_t size) override {
    if (done_ == bytes_.size() && (done_ > most_head_bytes + most_body_bytes || !receive())) {
      return -1;
    }
    const std::size_t count = bytes_.copy(out, size, done_);
    done_ += count;
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    return send(socket_, bytes, size, MSG_NOSIGNAL);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

 private:
  bool receive() {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now())
            .count();
    std::array<char, 4096> block{};
    pollfd waited{socket_, POLLIN, 0};
    const ssize_t count = left > 0 && poll(&waited, 1, static_cast<int>(left)) == 1
                              ? recv(socket_, block.data(), block.size(), 0)
                              : 0;
    bytes_.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return count > 0;
  }

  int socket_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + patience;
  std::string bytes_;
  std::size_t done_ = 0;
};

class HttpServer final : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override {
    const FileHandle closed(socket);
    LimitedStream stream(socket);
    bool has_closed = false;
    const bool is_served =
        stream.has_fit_head() && process_request(stream, true, has_closed, nullptr);
    stream.finish();
    return is_served;
  }
};
#else
using HttpServer = httplib::Server;
#endif

bool is_loopback(std::string_view host) {
  host = host.substr(0, host.ends_with(']') || host == "::1" ? host.size() : host.rfind(':'));
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]" || host == "::1";
}

std::string token_in(const httplib::Request& request) {
  const std::string given = request.get_header_value("Authorization");
  return given.starts_with("Bearer ") ? given.substr(7)
         : request.path == "/"        ? request.get_param_value("token")
                                      : "";
}

// A browser sends no token by itself, so another site's page can do nothing anyway. This is a
// second fence.
bool is_from_elsewhere(const httplib::Request& request, bool is_local) {
  const std::string host = request.get_header_value("Host");
  const std::string origin = request.get_header_value("Origin");
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  return (is_local && !is_loopback(host)) ||
         (!origin.empty() && origin != "http://" + host && origin != "https://" + host) ||
         (request.path != "/" && (site == "cross-site" || site == "same-site"));
}

void refuse(httplib::Response& response, int status, const char* why) {
  response.status = status;
  response.set_content(json_text({{"error", why}}), "application/json");
}

// With no token it comes too, as the form that asks for one. It holds no data.
void send_page(httplib::Response& response, int status) {
  const std::string nonce = new_token();
  response.status = status;
  response.set_header(
      "Content-Security-Policy",
      "default-src 'none'; script-src 'nonce-" + nonce + "'; style-src 'nonce-" + nonce +
          "'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
          "frame-ancestors 'none'; require-trusted-types-for 'script'");
  response.set_content(page_html(nonce), "text/html; charset=utf-8");
}

// Before the body is read. Returns whether it has answered.
bool screen(const httplib::Request& request, httplib::Response& response, const Site& site,
            bool is_local) {
  const std::string length = request.get_header_value("Content-Length");
  if (is_from_elsewhere(request, is_local)) {
    refuse(response, 403, "other sites may not call this server");
  } else if (request.path == "/" && request.method == "GET") {
    send_page(response, site.identify(token_in(request)) ? 200 : 401);
  } else if (!site.identify(token_in(request))) {
    refuse(response, 401, "this needs a valid token");
  } else if (request.path.size() > most_path_bytes) {
    refuse(response, 414, "a path may have up to 512 bytes");
  } else if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
             (length.empty() && request.method != "GET" && request.method != "DELETE")) {
    refuse(response, 411, "a body must be plain, and state its length");
  } else if (std::strtoull(length.c_str(), nullptr, 10) > most_body_bytes) {
    refuse(response, 413, "a request may have up to 256 KiB");
  }
  return response.status > 0;
}

}  // namespace

void listen_for_ever(const std::string& address, std::uint16_t port, const Site& site) {
  constexpr std::size_t threads = 32;
  using Handled = httplib::Server::HandlerResponse;
  HttpServer server;
  server.new_task_queue = [] { return new httplib::ThreadPool(threads); };
  // The library's own choice would let a second server share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_keep_alive_max_count(1).set_read_timeout(patience).set_write_timeout(patience);
  server.set_payload_max_length(most_body_bytes);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Cross-Origin-Opener-Policy", "same-origin"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Referrer-Policy", "no-referrer"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"}});
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    return screen(request, response, site, is_loopback(address)) ? Handled::Handled
                                                                 : Handled::Unhandled;
  });
  const httplib::Server::Handler call = [&](const httplib::Request& request,
                                            httplib::Response& response) {
    if (const std::optional<Person> person = site.identify(token_in(request))) {
      const Response answer = site.answer({request.method, request.path, request.body, *person});
      response.status = answer.status;
      // The library would compress plain application/json with brotli's slowest level.
      response.set_content(answer.json, "application/json; charset=utf-8");
    } else {
      refuse(response, 401, "this needs a valid token");
    }
  };
  server.Get("/api/.*", call).Post("/api/.*", call).Put("/api/.*", call).Delete("/api/.*", call);
  server.set_exception_handler([](const auto&, httplib::Response& response, const auto&) {
    refuse(response, 500, "the server has failed");
  });
  const int bound = port == 0                            ? server.bind_to_any_port(address)
                    : server.bind_to_port(address, port) ? port
                                                         : -1;
  if (bound < 0) {
    throw failure_to("listen on " + printable(address) +
                     (port != 0 ? ", port " + std::to_string(port) : ""));
  }
  site.on_listening(bound);
  server.listen_after_bind();
  throw failure_to("accept connections");
}

}  // namespace quern::web
