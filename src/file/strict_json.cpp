#include "src/file/strict_json.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

using nlohmann::json;

// A pass that builds nothing. The tree cannot show a repeated key, since the last one wins, and
// json::parse with a callback takes quadratic time in the number of tensors.
class checker final : public json::json_sax_t {
 public:
  checker(std::string_view subject, std::size_t max_depth)
      : subject_(subject), max_depth_(max_depth) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!keys_by_level_.back().insert(name).second) {
      fail(subject_, " has the key ", quote(name), " twice; keys must be unique");
    }
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& cause) override {
    // Drop the error's id and the offending token, which may be huge or not UTF-8.
    std::string_view reason = cause.what();
    reason = reason.substr(0, reason.find("; last read"));
    reason.remove_prefix(reason.find(' ') + 1);
    fail(subject_, " is not valid JSON at byte ", position, ": ", reason.substr(0, 200));
  }

 private:
  bool count() {
    if (++values_ > max_json_values) {
      fail(subject_, " has more JSON values than the limit of ", max_json_values);
    }
    return true;
  }

  bool enter() {
    if (keys_by_level_.size() == max_depth_) {
      fail(subject_, " nests deeper than the limit of ", max_depth_, " levels");
    }
    keys_by_level_.emplace_back();
    return count();
  }

  bool leave() {
    keys_by_level_.pop_back();
    return true;
  }

  std::string_view subject_;
  std::size_t max_depth_;
  std::size_t values_ = 0;
  std::vector<std::set<std::string>> keys_by_level_;
};

}  // namespace

json parse_strict_json(std::string_view text, std::string_view subject, std::size_t max_depth) {
  // The parser would take a zero byte for the end, and ignore the rest.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    fail(subject, " is not valid JSON at byte ", zero + 1, ": a zero byte");
  }
  checker check(subject, max_depth);
  json::sax_parse(text, &check);
  return json::parse(text);
}

}  // namespace tilepack::file
