// The results as plain SVG.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {
namespace {

constexpr double width = 760;
constexpr double top = 64;
constexpr double right = width - 40;
// Ours, the two peers and the limit. Readers who confuse red and green can tell them apart.
constexpr const char* colours[] = {"#0072b2", "#e69f00", "#cc79a7", "#777777"};

class drawing {
 public:
  drawing(const std::string& path, const std::string& title, double height)
      : path_(path), out_(path) {
    out_ << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
         << "' font-family='sans-serif' font-size='12'>\n";
    box(0, 0, width, height, "white");
    text(16, 22, title, "start");
  }

  void text(double x, double y, const std::string& words, const char* anchor) {
    out_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << words
         << "</text>\n";
  }
  void box(double x, double y, double across, double down, const char* colour) {
    out_ << "<rect x='" << x << "' y='" << y << "' width='" << across << "' height='" << down
         << "' fill='" << colour << "'/>\n";
  }
  void line(double x1, double y1, double x2, double y2, const char* colour) {
    out_ << "<path d='M" << x1 << " " << y1 << "L" << x2 << " " << y2 << "' stroke='" << colour
         << "'/>\n";
  }
  void legend(std::size_t place, const std::string& name, const char* colour) {
    const double x = 16 + 110 * static_cast<double>(place);
    box(x, 35, 10, 10, colour);
    text(x + 15, 44, name, "start");
  }
  void finish() {
    if (!(out_ << "</svg>\n").flush()) throw std::runtime_error("cannot write " + path_);
  }

 private:
  std::string path_;
  std::ofstream out_;
};

// Maps the powers of two from `low` to `high` onto pixels.
struct log_axis {
  double first_pixel;
  double last_pixel;
  int low = 64;
  int high = -64;

  void include(double value) {
    low = std::min(low, std::ilogb(value));
    high = std::max(high, std::ilogb(value) + 1);
  }
  double pixel(double value) const {
    return first_pixel + (last_pixel - first_pixel) * (std::log2(value) - low) / (high - low);
  }
};

void draw_grid(drawing& svg, const log_axis& x, const log_axis& y) {
  constexpr const char* units[] = {" B", " KiB", " MiB", " GiB"};
  for (int power = x.low; power <= x.high; power += 2) {
    const double at = x.pixel(std::exp2(power));
    svg.line(at, y.first_pixel, at, y.last_pixel, "#e4e4e4");
    svg.text(at, y.first_pixel + 18, std::to_string(1 << power % 10) + units[power / 10], "middle");
  }
  for (int power = y.low; power <= y.high; ++power) {
    const double at = y.pixel(std::exp2(power));
    svg.line(x.first_pixel, at, x.last_pixel, at, "#e4e4e4");
    svg.text(x.first_pixel - 6, at + 4, giga_text(std::exp2(power) * 1e9), "end");
  }
}

enum class marks { apart, joined };

void plot_packing(const std::string& path, const std::string& title,
                  const std::vector<pack_result>& measured, const std::vector<peer>& peers,
                  marks style) {
  if (measured.empty()) return;
  const std::string names[] = {specialised, peers.at(0).name, peers.at(1).name, best_copy};
  std::map<std::string, std::vector<std::pair<double, double>>> points;
  log_axis x{56, right};
  log_axis y{400, top};
  for (const pack_result& result : measured) {
    for (const std::string& name : names) {
      if (!result.seconds.contains(name)) continue;
      points[name].emplace_back(result.bytes(), result.bytes() / result.seconds.at(name) / 1e9);
      x.include(result.bytes());
      y.include(points[name].back().second);
    }
  }

  drawing svg(path, title + ": GB/s against the size of the matrix", 432);
  draw_grid(svg, x, y);
  // Backwards, so that ours lies on top.
  for (std::size_t i = std::size(names); i-- > 0;) {
    const auto& series = points[names[i]];
    if (!series.empty()) svg.legend(i, names[i], colours[i]);
    for (std::size_t j = 0; j < series.size(); ++j) {
      const double across = x.pixel(series[j].first);
      const double down = y.pixel(series[j].second);
      svg.box(across - 2.5, down - 2.5, 5, 5, colours[i]);
      if (style == marks::joined && j > 0)
        svg.line(x.pixel(series[j - 1].first), y.pixel(series[j - 1].second), across, down,
                 colours[i]);
    }
  }
  svg.finish();
}

void plot_products(const std::string& path, const std::vector<product_result>& measured) {
  constexpr double left = 300;
  constexpr double row_height = 32;
  double fastest = 0;
  for (const product_result& result : measured)
    fastest = std::max({fastest, result.rate, result.peer_rate.value_or(0)});

  drawing svg(path, "Multiplying (MxNxK): GFLOP/s, or GOP/s for integers",
              top + row_height * static_cast<double>(measured.size()));
  svg.legend(0, specialised, colours[0]);
  svg.legend(1, "oneDNN", colours[1]);
  const auto bar = [&](double y, double rate, const char* colour, const char* note) {
    const double length = (right - left - 40) * rate / fastest;
    svg.box(left, y, length, 11, colour);
    svg.text(left + length + 4, y + 10, giga_text(rate) + note, "start");
  };
  double y = top;
  for (const product_result& result : measured) {
    svg.text(left - 8, y + 16, result.shape.name(), "end");
    bar(y, result.rate, colours[0], "");
    if (result.peer_rate)
      bar(y + 12, *result.peer_rate, colours[1], result.peer_ran_f32 ? " (f32)" : "");
    y += row_height;
  }
  svg.finish();
}

}  // namespace

void write_plots(const campaign& run, const std::string& directory) {
  const auto path = [&](std::string name) {
    std::replace(name.begin(), name.end(), '/', '-');
    return directory + "/" + name + ".svg";
  };
  const results& measured = run.measured;
  plot_packing(path("warm"), "Packing, warm", measured.warm, run.peers, marks::apart);
  plot_packing(path("cold"), "Packing, cold", measured.cold, run.peers, marks::apart);
  plot_packing(path("random"), "Packing, random shapes", measured.random, run.peers, marks::apart);
  for (const auto& [series, by_extent] : measured.sweeps) {
    std::vector<pack_result> points;
    for (const auto& point : by_extent) points.push_back(point.second);
    plot_packing(path("sweep/" + series), "sweep/" + series, points, run.peers, marks::joined);
  }
  std::map<std::string, std::vector<product_result>> by_call;
  for (const product_result& result : measured.products)
    by_call[result.shape.call()].push_back(result);
  for (const auto& [call, products] : by_call) plot_products(path(call), products);
}

}  // namespace tilepack::bench
