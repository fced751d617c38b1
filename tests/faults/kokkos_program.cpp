// A Kokkos program that sees which tile and team it gets, and says so on standard error: kokkos_program SIZE
// KERNEL...
//
// Its kernels sleep for what a choice costs, so that no test depends on the machine's speed.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <thread>

namespace {

namespace tools = Kokkos::Tools::Experimental;
using Counts = Kokkos::View<int**, Kokkos::HostSpace>;

void sleep_ms(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

// The thread that starts at the corner goes through a whole tile before any other. Its first row ends where
// the row index changes, and the tile where it leaves those columns or goes back up.
void tiled(const std::string& label, int size, int own_ms, int other_ms) {
  const Counts visits("visits", size, size);
  std::vector<std::array<int, 2>> path;
  Kokkos::parallel_for(label, Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {size, size}),
                       [&](int i, int j) {
                         Kokkos::atomic_increment(&visits(i, j));
                         if (omp_get_thread_num() == 0) path.push_back({i, j});
                         // Kokkos's own tile has whole rows.
                         if (i == 1 && j == 0 && omp_get_thread_num() == 0)
                           sleep_ms(path.size() == static_cast<std::size_t>(size) + 1 ? own_ms : other_ms);
                       });
  const int columns =
      static_cast<int>(std::ranges::find_if(path, [](const auto& at) { return at[0] > 0; }) - path.begin());
  const auto leaves = std::ranges::find_if(path, [&](const auto& at) { return at[1] >= columns; });
  std::fprintf(
      stderr, "%s: %s\n", label.c_str(),
      leaves == path.end()
          ? "rows"
          : (std::to_string((leaves - path.begin()) / columns) + "x" + std::to_string(columns)).c_str());
  std::printf("%s visits %d\n", label.c_str(),
              *std::max_element(visits.data(), visits.data() + visits.size()));
}

// Like one that takes a team for a single thread: it is faster with more, and wrong.
void careless() {
  std::atomic<int> sum = 0;
  std::atomic<int> team_size = 0;
  using Policy = Kokkos::TeamPolicy<>;
  Kokkos::parallel_for("careless", Policy(4, Kokkos::AUTO), [&](const Policy::member_type& team) {
    sum += team.league_rank();
    team_size = team.team_size();
    sleep_ms(team.team_size() == 1 ? 2 : 0);
  });
  std::fprintf(stderr, "careless: %d\n", team_size.load());
  std::printf("careless sum %d\n", sum.load());
}

// 16 is fastest, but for 32, which is wrong.
void own_variable(int size) {
  std::array<std::int64_t, 4> candidates{4, 8, 16, 32};
  tools::VariableInfo info{};
  info.type = tools::ValueType::kokkos_value_int64;
  info.category = tools::StatisticalCategory::kokkos_value_ratio;
  info.valueQuantity = tools::CandidateValueType::kokkos_value_unbounded;
  tools::VariableValue rows =
      tools::make_variable_value(tools::declare_input_type("rows", info), std::int64_t{size});
  info.valueQuantity = tools::CandidateValueType::kokkos_value_set;
  info.candidates = tools::make_candidate_set(candidates.size(), candidates.data());
  tools::VariableValue block =
      tools::make_variable_value(tools::declare_output_type("block", info), std::int64_t{4});
  const std::size_t context = tools::get_new_context_id();
  tools::begin_context(context);
  tools::set_input_values(context, 1, &rows);
  tools::request_output_values(context, 1, &block);
  const std::int64_t chosen = block.value.int_value;
  sleep_ms(chosen >= 16 ? 1 : 40);
  tools::end_context(context);
  std::fprintf(stderr, "block: %d\n", static_cast<int>(chosen));
  std::printf("block %s\n", chosen == 32 ? "overflows" : "fits");
}

bool has_choice() {
  const char* path = std::getenv("TUNE_KOKKOS_CHOICES");
  std::string text;
  if (path != nullptr) std::getline(std::ifstream(path), text);
  return text.find("label") != std::string::npos;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int size = std::stoi(argv[1]);
  for (const std::string& kernel : std::vector<std::string>(argv + 2, argv + argc)) {
    if (kernel == "careless") {
      careless();
    } else if (kernel == "variable") {
      own_variable(size);
    } else if (kernel == "dawdler") {
      tiled(kernel, size, 1, 300);
    } else if (kernel == "restless") {
      // It has another size whenever there is a choice for it.
      tiled(kernel, has_choice() ? 2 * size : size, 40, 0);
    } else if (kernel == "cube") {
      Kokkos::parallel_for("gainer", Kokkos::MDRangePolicy<Kokkos::Rank<3>>({0, 0, 0}, {2, 2, 2}),
                           [](int, int, int) {});
    } else {
      tiled(kernel, size, kernel.starts_with("gainer") ? 40 : 0, 0);
    }
  }
}
