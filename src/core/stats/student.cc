#include "core/stats/student.h"

#include <boost/math/distributions/students_t.hpp>

namespace nnlap {

double student_bound(std::size_t degrees_of_freedom, double risk) {
  namespace math = boost::math;
  // Boost would otherwise compute in long double, which is slow, and on arm64 is done in software.
  using InDouble = math::policies::policy<math::policies::promote_double<false>>;
  const math::students_t_distribution<double, InDouble> t(static_cast<double>(degrees_of_freedom));
  return math::quantile(math::complement(t, risk / 2));
}

}  // namespace nnlap
