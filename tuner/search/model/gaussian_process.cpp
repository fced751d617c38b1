// Gaussian-process regression. The formulas are those of Rasmussen and Williams, "Gaussian Processes for
// Machine Learning", chapters 2 and 5.
#include "tuner/search/model/gaussian_process.hpp"

#include <Eigen/Cholesky>

namespace tune {
namespace {

constexpr float expected_noise = 0.01F;
constexpr float least_noise = 3e-4F;   // Keeps the factorisation safe in single precision.
constexpr float weight_spread = 1.5F;  // Standard deviation of a weight's logarithm before any data.
constexpr float offset_variance = 1;   // Of the unknown mean, relative to the signal's.

// The bound on the distance keeps denormal numbers, which are slow, out of the products.
Eigen::MatrixXf covariance(const Eigen::MatrixXf& distance) {
  return (1 + distance.array()) * (-distance.array().min(30.0F)).exp() + offset_variance;
}

}  // namespace

GaussianProcess::GaussianProcess(const Eigen::ArrayXf& expected_weights)
    : expected_(expected_weights.size() + 1) {
  expected_ << expected_weights.log(), std::log(expected_noise);
  logs_ = expected_;
  step_sizes_.setConstant(logs_.size(), 0.3F);
  last_slopes_.setZero(logs_.size());
}

// Times the square root of 3, as the kernel wants them. A column for each training point.
Eigen::MatrixXf GaussianProcess::distances(const Features& points) const {
  const Eigen::ArrayXf weights = 3 * logs_.exp();
  Eigen::MatrixXf result = Eigen::MatrixXf::Zero(points.rows(), features_.rows());
  for (Eigen::Index j = 0; j < features_.rows(); ++j) {
    for (Eigen::Index f = 0; f < features_.cols(); ++f) {
      result.col(j).array() += weights[f] * (points.col(f).array() - features_(j, f)).square().min(1.0F);
    }
  }
  result = result.cwiseSqrt();
  return result;
}

void GaussianProcess::factorise(const Eigen::MatrixXf& distance, const Eigen::VectorXf& targets) {
  for (float noise = std::exp(logs_[features_.cols()]) + least_noise;; noise *= 10) {
    factor_ = covariance(distance);
    factor_.diagonal().array() += noise;
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>> cholesky(factor_);
    if (cholesky.info() != Eigen::Success) continue;
    solved_ = cholesky.solve(targets);
    break;
  }
  variance_ = std::max(targets.dot(solved_) / static_cast<float>(targets.size()), 1e-6F);
}

// One step of Rprop, which needs only the slopes' signs, on the logarithm of the posterior.
void GaussianProcess::improve_weights(const Eigen::MatrixXf& distance) {
  const Eigen::Index count = features_.rows();
  const Eigen::Index last = features_.cols();
  Eigen::MatrixXf inverse_factor = Eigen::MatrixXf::Identity(count, count);
  factor_.triangularView<Eigen::Lower>().solveInPlace(inverse_factor);
  // Only the lower triangle of this symmetric matrix is kept.
  Eigen::MatrixXf misfit = solved_ * solved_.transpose() / variance_;
  misfit.selfadjointView<Eigen::Lower>().rankUpdate(inverse_factor.transpose(), -1);

  Eigen::ArrayXf slopes = Eigen::ArrayXf::Zero(last + 1);
  slopes[last] = 0.5F * misfit.trace();
  for (Eigen::Index j = 0; j < count; ++j) {
    const Eigen::ArrayXf pull = -1.5F * misfit.col(j).tail(count - j).array() *
                                (-distance.col(j).tail(count - j).array().min(30.0F)).exp();
    for (Eigen::Index f = 0; f < last; ++f) {
      slopes[f] +=
          (pull * (features_.col(f).tail(count - j).array() - features_(j, f)).square().min(1.0F)).sum();
    }
  }
  slopes = slopes * logs_.exp() - (logs_ - expected_) / (weight_spread * weight_spread);
  step_sizes_ =
      (slopes * last_slopes_ < 0).select(0.5F * step_sizes_, 1.3F * step_sizes_).max(0.05F).min(0.7F);
  logs_ = (logs_ + slopes.sign() * step_sizes_).max(-12.0F).min(6.0F);
  last_slopes_ = slopes;
}

void GaussianProcess::fit(Features features, const Eigen::VectorXf& targets, int steps) {
  features_ = std::move(features);
  for (int step = 0;; ++step) {
    const Eigen::MatrixXf distance = distances(features_);
    factorise(distance, targets);
    if (step >= steps) return;
    improve_weights(distance);
  }
}

Prediction GaussianProcess::predict(const Features& points, bool with_deviation) const {
  Eigen::MatrixXf cross = covariance(distances(points));
  Prediction prediction{cross * solved_, {}};
  if (with_deviation) {
    factor_.triangularView<Eigen::Lower>().transpose().solveInPlace<Eigen::OnTheRight>(cross);
    prediction.deviation =
        (variance_ * (1 + offset_variance - cross.rowwise().squaredNorm().array()).max(1e-6F)).sqrt();
  }
  return prediction;
}

}  // namespace tune
