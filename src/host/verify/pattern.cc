#include "host/verify/pattern.h"

#include <algorithm>
#include <cmath>

#include "host/inputs/random.h"

namespace nnlap::verify {
namespace {

constexpr std::int64_t kMostColors = 4;  // An axis no longer than this holds channels.
constexpr double kGrain = 0.04;

// Only arithmetic that every processor rounds alike is used, so there is no sine here.
double wave_at(double phase) {
  const double fraction = phase - std::floor(phase);
  const double triangle = std::abs((2 * fraction) - 1);
  return (2 * triangle * triangle * (3 - (2 * triangle))) - 1;
}

class Canvas {
 public:
  Canvas(const Shape& shape, std::uint64_t seed) : random_({seed}), values_(element_count(shape)) {
    std::int64_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      if (shape[axis] > kMostColors && height_.size == 1) {
        (width_.size == 1 ? width_ : height_) = {shape[axis], stride};
        continue;
      }
      const std::size_t inner = planes_.size();
      for (std::int64_t index = 1; index < shape[axis]; ++index) {
        for (std::size_t i = 0; i < inner; ++i) planes_.push_back(planes_[i] + (index * stride));
      }
    }
  }

  std::vector<float> paint() && {
    const std::uint64_t patches = std::uint64_t{4} << (random_() % 5);
    paint_patch(0.5, 0.5, 1, 1);
    for (std::uint64_t patch = 1; patch < patches; ++patch) {
      const double radius = (0.5 + unit()) / (2 * std::sqrt(static_cast<double>(patch)));
      const double y = unit();
      const double x = unit();
      const double tall = 0.5 + unit();
      paint_patch(height_.size == 1 ? 0.5 : y, x, radius * tall, radius * (0.5 + unit()));
    }
    // Folding back at the ends, unlike clipping, leaves no stretch of equal values.
    for (float& value : values_) {
      const double grainy = std::abs(value + (kGrain * (unit() - 0.5)));
      value = static_cast<float>(std::min(grainy, 2 - grainy));
    }
    return std::move(values_);
  }

 private:
  struct Extent {
    std::int64_t size = 1;
    std::int64_t stride = 0;

    double at(std::int64_t index) const {
      return (static_cast<double>(index) + 0.5) / static_cast<double>(size);
    }
    std::int64_t index_of(double place) const {
      return std::clamp<std::int64_t>(std::llround(place * static_cast<double>(size)), 0, size);
    }
  };

  double unit() { return random_.unit(); }

  // An ellipse, with all measures as shares of the canvas.
  void paint_patch(double y, double x, double y_radius, double x_radius) {
    const double gray = unit();
    const double amplitude = texture_ * unit() / 2;
    const double frequency = std::ldexp(1, -static_cast<int>(random_() % 6));
    const double down = frequency * (unit() - 0.5);
    const double across = frequency * (unit() - 0.5);
    for (const std::int64_t plane : planes_) {
      const double color = gray + (saturation_ * (unit() - gray));
      const double level = tint_ + (contrast_ * (color - tint_));
      for (std::int64_t row = 0; row < height_.size; ++row) {
        const double offset = (height_.at(row) - y) / y_radius;
        if (std::abs(offset) >= 1) continue;
        const double half = x_radius * std::sqrt(1 - (offset * offset));
        const std::int64_t end = width_.index_of(x + half);
        for (std::int64_t column = width_.index_of(x - half); column < end; ++column) {
          const double phase =
              (down * static_cast<double>(row)) + (across * static_cast<double>(column));
          values_[plane + (row * height_.stride) + (column * width_.stride)] =
              static_cast<float>(level + (amplitude * wave_at(phase)));
        }
      }
    }
  }

  Random random_;
  double tint_ = unit();
  double contrast_ = 0.3 + (0.7 * unit());
  double saturation_ = unit();
  double texture_ = unit();
  Extent height_;
  Extent width_;
  std::vector<std::int64_t> planes_{0};  // Where each channel begins.
  std::vector<float> values_;
};

}  // namespace

std::vector<float> draw_pattern(const Shape& shape, std::uint64_t seed) {
  return element_count(shape) == 0 ? std::vector<float>() : Canvas(shape, seed).paint();
}

}  // namespace nnlap::verify
