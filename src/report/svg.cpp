#include "report/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/axis.hpp"
#include "report/markup.hpp"
#include "report/table.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

// Narrow enough that a phone shows the text at nearly its full size.
constexpr double kWidth = 400;
constexpr double kMargin = 14;
constexpr double kRight = kWidth - kMargin;
constexpr double kLine = 17;
constexpr double kLetter = 7;  // the mean width of a letter in a wide font

// In the order of Axis::Scale.
constexpr std::array kScaleNotes{"", " (log scale)", " (not to scale)"};

double span_of(const std::string& text) { return kLetter * static_cast<double>(width_of(text)); }

std::string colour(size_t series) { return fmt::format("c{}", series % kSeriesColours); }

// Draws from the top down.
class Drawing {
 public:
  explicit Drawing(const Plot& plot) : predicted_(plot.predicted) {
    paragraph(plot.title, "title", 1.2 * kLetter);
    paragraph(plot.caption, "faint");
    if (plot.predicted) paragraph("Predicted on the CPU, not measured", "caution");
    y_ += 8;
    std::visit([&](const auto& marks) { draw(marks); }, plot.marks);
    paragraph(plot.source, "faint");
    y_ += kMargin;
  }

  double height() const { return y_; }

  std::string markup(const std::string& title) const {
    return fmt::format(
        "<title>{}</title>\n<rect class=\"panel\" x=\".5\" y=\".5\" width=\"{}\" height=\"{}\" "
        "rx=\"8\"/>\n{}",
        escape_markup(title), kWidth - 1, y_ - 1, markup_);
  }

 private:
  void text(double x, double y, const std::string& words, const std::string& classes) {
    markup_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" class=\"{}\">{}</text>\n", x, y, classes,
                           escape_markup(words));
  }
  void line(double x1, double y1, double x2, double y2, const std::string& classes) {
    markup_ +=
        fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" class=\"{}\"/>\n", x1, y1, x2, y2, classes);
  }
  void paragraph(const std::string& words, const std::string& classes, double letter = kLetter) {
    for (const std::string& part :
         split(wrap(words, static_cast<size_t>((kRight - kMargin) / letter)), '\n')) {
      if (!part.empty()) text(kMargin, y_ += kLine, part, classes);
    }
  }

  void draw(const std::vector<Bar>& bars) {
    constexpr double kThickness = 15;
    constexpr double kWidestLabel = 130;
    double labels = 0, texts = 0;
    Axis axis{0, 0};
    for (const Bar& bar : bars) {
      labels = std::max(labels, span_of(bar.label));
      texts = std::max(texts, span_of(bar.text));
      axis = {std::min(axis.low, bar.value), std::max(axis.high, bar.value)};
    }
    const bool labels_above = labels > kWidestLabel;
    const double left = labels_above ? kMargin : kMargin + labels + 6;
    const auto x = [&](double value) { return std::lerp(left, kRight - texts - 4, axis.share(value)); };
    for (const Bar& bar : bars) {
      labels_above ? paragraph(bar.label, "") : text(left - 6, y_ + 16, bar.label, "end");
      y_ += 4;
      const double start = x(std::min(bar.value, 0.0));
      const double end = x(std::max(bar.value, 0.0));
      markup_ += fmt::format(
          "<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" rx=\"2\" class=\"bar {}\"/>\n", start,
          y_, std::max(end - start, 1.0), kThickness,
          predicted_        ? "c0 predicted"
          : bar.is_baseline ? "baseline"
                            : "c0");
      text(end + 5, y_ + 12, bar.text, "");
      y_ += kThickness + 3;
    }
  }

  void draw(const Sweep& sweep) {
    constexpr double kHeight = 180;
    std::vector<Axis::Tick> xs;
    std::vector<double> ys;
    for (const Series& series : sweep.series) {
      for (const auto* points : {&series.measured, &series.predicted}) {
        for (const Series::Point& point : *points) {
          xs.push_back({point.x, point.x_text});
          ys.push_back(point.y);
        }
      }
    }
    const Frame frame{sweep_axis(xs), value_axis(std::ranges::min(ys), std::ranges::max(ys)), y_ + 4,
                      y_ + kHeight};
    draw_axes(frame, sweep.x_title);
    for (size_t i = 0; i < sweep.series.size(); ++i) {
      const Series& series = sweep.series[i];
      curve(frame, series.predicted, series.name + ", predicted", colour(i) + " predicted", 4.5);
      curve(frame, series.measured, series.name, colour(i), 2.5);
    }
    draw_legend(sweep);
  }

  struct Frame {
    static constexpr double kLeft = kMargin + 40;
    Axis across, up;
    double top, bottom;

    double x(double value) const { return std::lerp(kLeft + 10, kRight - 12, across.share(value)); }
    double y(double value) const { return std::lerp(bottom, top, up.share(value)); }
  };

  void draw_axes(const Frame& frame, const std::string& x_title) {
    for (const auto& [value, label] : frame.up.ticks) {
      line(Frame::kLeft, frame.y(value), kRight, frame.y(value), value == 0 ? "zero" : "grid");
      text(Frame::kLeft - 5, frame.y(value) + 4, label, "faint end");
    }
    double free_from = 0;
    for (const auto& [value, label] : frame.across.ticks) {
      const double x = frame.x(value);
      const bool fits = x - span_of(label) / 2 >= free_from && x + span_of(label) / 2 <= kWidth;
      line(x, frame.bottom, x, frame.bottom + (fits ? 6 : 3), "zero");
      if (!fits) continue;
      text(x, frame.bottom + 19, label, "faint middle");
      free_from = x + span_of(label) / 2 + 6;
    }
    y_ = frame.bottom + 19 + kLine;
    text((Frame::kLeft + kRight) / 2, y_, x_title + kScaleNotes.at(static_cast<size_t>(frame.across.scale)),
         "faint middle");
  }

  void curve(const Frame& frame, const std::vector<Series::Point>& points, const std::string& name,
             const std::string& classes, double radius) {
    std::string path, dots;
    for (const auto& [x, y, x_text] : points) {
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', frame.x(x), frame.y(y));
      dots +=
          fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\"><title>{}</title></circle>", frame.x(x),
                      frame.y(y), radius, escape_markup(fmt::format("{} at {}: {:g}", name, x_text, y)));
    }
    if (!path.empty())
      markup_ += fmt::format("<g class=\"curve {}\"><path d=\"{}\"/>{}</g>\n", classes, path, dots);
  }

  void draw_legend(const Sweep& sweep) {
    constexpr double kSample = 20;
    double x = kWidth;
    const auto entry = [&](const std::string& name, const std::string& classes) {
      if (x + kSample + span_of(name) > kRight) std::tie(x, y_) = std::pair(kMargin, y_ + kLine + 2);
      line(x, y_ - 4, x + kSample - 4, y_ - 4, "curve " + classes);
      text(x + kSample, y_, name, "");
      x += kSample + span_of(name) + 10;
    };
    for (size_t i = 0; i < sweep.series.size(); ++i)
      entry(sweep.series[i].name, colour(i) + (predicted_ ? " predicted" : ""));
    if (!predicted_ && std::ranges::any_of(sweep.series, [](auto& one) { return !one.predicted.empty(); }))
      entry("dashes and rings: predicted", "baseline predicted");
  }

  bool predicted_;
  std::string markup_;
  double y_ = kMargin - 6;
};

std::string name_of(const Plot& plot) { return std::string(trim(plot.title + " " + plot.caption)); }

}  // namespace

std::string_view plot_style() {
  return R"(
svg text { font: 12px system-ui, sans-serif; fill: var(--ink) }
svg .title { font-size: 14px; font-weight: 600 } svg .faint { fill: var(--dim) } svg .caution { fill: var(--warn) }
.end { text-anchor: end } .middle { text-anchor: middle }
.panel { fill: var(--panel); stroke: var(--rule) } .grid { stroke: var(--rule) } .zero { stroke: var(--quiet) }
.bar { fill: currentColor } .bar.predicted { fill-opacity: .25; stroke: currentColor; stroke-dasharray: 3 2 }
.curve { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
.curve circle { fill: currentColor; stroke-width: 1; stroke-dasharray: none }
.curve.predicted { stroke-width: 1.25; stroke-dasharray: 4 3 } .predicted circle { fill-opacity: 0 }
.baseline { color: var(--quiet) } .c0 { color: var(--c0) } .c1 { color: var(--c1) } .c2 { color: var(--c2) }
.c3 { color: var(--c3) } .c4 { color: var(--c4) } .c5 { color: var(--c5) } .c6 { color: var(--c6) }
.c7 { color: var(--c7) }
)";
}

std::string inline_svg(const Plot& plot) {
  const Drawing drawing(plot);
  return fmt::format("<svg role=\"img\" viewBox=\"0 0 {} {}\">{}</svg>\n", kWidth, drawing.height(),
                     drawing.markup(name_of(plot)));
}

std::string svg_document(std::span<const Plot> plots) {
  constexpr double kGap = 12;
  constexpr double kZoomOfOne = 1.4;
  // Two abreast, each in the column that is shorter so far.
  std::vector<double> bottoms(std::min<size_t>(plots.size(), 2));
  std::string groups;
  for (const Plot& plot : plots) {
    const Drawing drawing(plot);
    const auto column = std::ranges::min_element(bottoms);
    groups += fmt::format("<g transform=\"translate({} {})\">{}</g>\n",
                          static_cast<double>(column - bottoms.begin()) * (kWidth + kGap), *column,
                          drawing.markup(name_of(plot)));
    *column += drawing.height() + kGap;
  }
  const double width = static_cast<double>(bottoms.size()) * (kWidth + kGap) - kGap;
  const double height = std::ranges::max(bottoms) - kGap;
  const double zoom = plots.size() == 1 ? kZoomOfOne : 1;
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{:.0f}\" height=\"{:.0f}\" "
      "viewBox=\"0 0 {} {}\">\n<style>{}{}</style>\n{}</svg>\n",
      zoom * width, zoom * height, width, height, kPalette, plot_style(), groups);
}

}  // namespace gpumem::report
