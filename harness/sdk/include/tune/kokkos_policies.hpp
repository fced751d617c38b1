// Tunes one Kokkos functor on the host and, if Kokkos has CUDA, on the GPU, with ready-made parameters for
// its policy.
//
//   tune::KokkosVariants(problem, "tiles").tiles<2>().launch([=](const auto& run) {
//     Kokkos::parallel_for(run.tiled(rows, columns), Blur{run.view(in, rows, columns), run.view(out, rows,
//     columns)});
//   });
//
// nvcc allows no KOKKOS_LAMBDA within a generic lambda, so the kernel is a struct.
#pragma once

#include <tune/kokkos.hpp>

#include <algorithm>

namespace tune {

namespace detail {

// The threads of a block, for Kokkos::LaunchBounds. 0 leaves the compiler free.
using LaunchBoundsDomain = Domain<0, 256, 1024>;

inline std::vector<int> powers_of_two(int first, int most) {
  std::vector<int> values{first};
  for (int value = 1; value <= most; value *= 2) {
    if (value != first) values.push_back(value);
  }
  return values;
}

inline std::string tile_parameter(std::size_t dimension) {
  return "tile_" + std::to_string(dimension);
}

}  // namespace detail

// A launch in one execution space. Its policies run on the harness's stream.
template <class Space>
class KokkosLaunch {
 public:
  using ExecutionSpace = Space;

  KokkosLaunch(const Space& space, Trial& trial) : space_(space), trial_(trial) {}

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] Trial& trial() const { return trial_; }

  template <class Buffer, std::integral... Extents>
  [[nodiscard]] auto view(Buffer buffer, Extents... extents) const {
    return kokkos_view<Space>(trial_, buffer, extents...);
  }

  // For KokkosVariants::tiles: an MDRangePolicy from 0 to the extents, with the last index running fastest.
  template <std::integral... Extents>
  [[nodiscard]] auto tiled(Extents... extents) const {
    constexpr unsigned rank = sizeof...(Extents);
    using Policy =
        Kokkos::MDRangePolicy<Space, Kokkos::Rank<rank, Kokkos::Iterate::Right, Kokkos::Iterate::Right>>;
    const typename Policy::point_type begin{};
    const typename Policy::point_type end{{static_cast<std::int64_t>(extents)...}};
    typename Policy::tile_type tile{};
    const bool is_own = trial_.parameter("tile_0") == 0;
    for (unsigned i = 0; i < rank && !is_own; ++i)
      tile[i] = trial_.parameter(detail::tile_parameter(i).c_str());
    return Policy(space_, begin, end, tile);
  }

  // For KokkosVariants::teams: calls `body` with a TeamPolicy, whose type depends on the configuration.
  template <class Body>
  void with_teams(int league_size, const Body& body) const {
    if constexpr (is_on_host) {
      if (trial_.parameter<std::string>("schedule") == "dynamic") {
        body(teams<Kokkos::Schedule<Kokkos::Dynamic>>(league_size, 1));
      } else {
        body(teams<Kokkos::Schedule<Kokkos::Static>>(league_size, 1));
      }
    } else {
      with_device_teams(league_size, body);
    }
  }

 private:
  static constexpr bool is_on_host = std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>;

  template <class Property>
  [[nodiscard]] Kokkos::TeamPolicy<Space, Property> teams(int league_size, int vector_length) const {
    const int team_size = trial_.parameter("team_size");
    if (team_size == 0) return {space_, league_size, Kokkos::AUTO, vector_length};
    return {space_, league_size, team_size, vector_length};
  }

  template <class Body>
  void with_device_teams(int league_size, const Body& body) const {
    try {
      trial_.dispatch("launch_bounds", detail::LaunchBoundsDomain{}, [&](auto threads) {
        using Bounds = Kokkos::LaunchBounds<decltype(threads)::value, 0>;
        body(teams<Bounds>(league_size, trial_.parameter("vector_length")));
      });
    } catch (const std::runtime_error& error) {
      // Only the compiled functor shows how large a team may be.
      if (std::string(error.what()).find("too large team size") != std::string::npos)
        throw Invalid(error.what());
      throw;
    }
  }

  const Space& space_;
  Trial& trial_;
};

// A variant of this name for each execution space. Each parameter's default is Kokkos's own choice.
class KokkosVariants {
 public:
  KokkosVariants(Problem& problem, const char* name) {
#ifdef KOKKOS_ENABLE_CUDA
    device_ = &problem.variant("cuda", name).start([](ConfiguredStage&) { start_on_device(); });
#endif
    host_ = &kokkos_variant(problem, name);
    if (device_ != nullptr)
      detail::record_kokkos(problem, std::string(Kokkos::DefaultHostExecutionSpace::name()) + " and Cuda");
  }

  // tile_0, tile_1 and so on, in powers of two. With tile_0 = 0, Kokkos chooses them all.
  template <std::size_t Rank>
  KokkosVariants& tiles() {
    static_assert(Rank >= 2 && Rank <= 6);
    constexpr int longest_host_row = 4096;
    constexpr int longest_side = 64;  // Also CUDA's limit for a block's third dimension.
    add_tiles(*host_, Rank, longest_side, longest_host_row);
    if (device_ == nullptr) return *this;
    const std::string product =
        add_tiles(*device_, Rank, longest_side, Rank == 2 ? largest_device_tile : longest_side);
    device_->constraint("32 <= " + product + " <= " + std::to_string(largest_device_tile));
    return *this;
  }

  // team_size, where 0 is AUTO. The host also has schedule, and a GPU vector_length and launch_bounds: each
  // ignores the other's.
  KokkosVariants& teams() {
    constexpr int largest_host_team = 64;
    host_->parameter("team_size", detail::powers_of_two(0, std::min(usable_cores(), largest_host_team)))
        .parameter("schedule", {"static", "dynamic"})
        .constraint("team_size <= threads");
    if (device_ == nullptr) return *this;
    device_->parameter("team_size", detail::powers_of_two(0, 1024))
        .parameter("vector_length", detail::powers_of_two(1, 32))
        .parameter("launch_bounds", detail::LaunchBoundsDomain{})
        .constraint(
            "team_size == 0 or 32 <= team_size * vector_length <= (launch_bounds if launch_bounds > 0 else "
            "1024)");
    return *this;
  }

  // One of your own, for every space.
  template <class T>
  KokkosVariants& parameter(const char* name, std::initializer_list<T> values,
                            ParameterOptions options = {}) {
    host_->parameter(name, values, options);
    if (device_ != nullptr) device_->parameter(name, values, options);
    return *this;
  }

  // `body` takes a KokkosLaunch of any space.
  template <class Body>
  void launch(Body body) {
    host_->launch([body](Trial& trial) {
      const Kokkos::DefaultHostExecutionSpace space;
      body(KokkosLaunch(space, trial));
    });
#ifdef KOKKOS_ENABLE_CUDA
    device_->prepare([body](Trial& setup) -> Launch {
      return [body, space = Kokkos::Cuda(setup.stream())](Trial& trial) { body(KokkosLaunch(space, trial)); };
    });
#endif
  }

 private:
  // The limit that Kokkos keeps to for its own tiles.
  static constexpr int largest_device_tile = 512;

  // Returns the product of the parameters.
  static std::string add_tiles(Variant& variant, std::size_t rank, int longest_side, int longest_row) {
    variant.parameter("tile_0", detail::powers_of_two(0, longest_side));
    std::string product = "tile_0";
    for (std::size_t i = 1; i < rank; ++i) {
      const std::string name = detail::tile_parameter(i);
      variant.parameter(name.c_str(), detail::powers_of_two(1, i + 1 == rank ? longest_row : longest_side),
                        {.when = "tile_0 > 0"});
      product += " * " + name;
    }
    return product;
  }

#ifdef KOKKOS_ENABLE_CUDA
  // On the GPU that the worker has chosen.
  static void start_on_device() {
    if (Kokkos::is_initialized()) return;
    int device = 0;
    cudaGetDevice(&device);
    const detail::KeptAffinity affinity;
    Kokkos::initialize(
        Kokkos::InitializationSettings().set_device_id(device).set_num_threads(1).set_disable_warnings(true));
  }
#endif

  Variant* device_ = nullptr;
  Variant* host_ = nullptr;
};

}  // namespace tune
