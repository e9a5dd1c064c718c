#include "cli/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/benchmark_options.hpp"
#include "suites/requests.hpp"

namespace gpumem::cli {
namespace {

// One timed row for each request.
std::vector<Row> run_requests(const std::vector<model::Request>& requests,
                              const std::optional<std::string>& device) {
  const bool is_global = requests.front().space == model::Space::global;
  Job job = gpu_job(device);
  job.settings.counters = is_global;
  job.plan = [&](const Device& card) {
    std::vector<Experiment> plan(requests.size(), {"measure"});
    for (size_t i = 0; i < plan.size(); ++i) {
      is_global ? add_global_request(plan[i], {card}, requests[i])
                : add_timed_requests(plan[i], {card}, {{"request", requests[i]}});
    }
    return plan;
  };
  const Measurements measured = supervise_aloud(job);
  if (!measured.cut_short.empty()) throw std::runtime_error("--measure: " + measured.cut_short);
  for (const Row& row : measured.rows) {
    if (row.status == Status::skipped) throw InputError("--measure: the request " + row.note);
    if (!row.time_us) throw std::runtime_error("--measure: no time could be taken. " + row.note);
  }
  return measured.rows;
}

}  // namespace

void measure(model::Explanation& answer, const std::optional<std::string>& device) {
  const model::Request& request = answer.request;
  const bool is_on_chip = request.space == model::Space::shared || request.space == model::Space::constant;
  if (!is_on_chip && (request.space != model::Space::global || is_atomic(request.op)))
    throw InputError(
        fmt::format("--measure takes shared and constant requests, and global loads and stores, not {} {}s",
                    name_of(request.space), name_of(request.op)));
  const Row row = run_requests({request}, device).front();
  answer.measured_cycles = row.figures["cycles"];
  answer.measured_gb_per_s = row.figures["gb_per_s"];
  const auto sectors = request.op == model::Op::store ? row.figures["global_store_sectors"]
                                                      : row.figures["global_load_sectors"];
  if (sectors && row.figures["bytes"]) {
    const auto requests = *row.figures["bytes"] / static_cast<double>(model::distinct_bytes(request));
    answer.measured_sectors = *sectors / requests;
  }
}

void measure(model::LayoutRanking& ranking, const std::optional<std::string>& device) {
  std::vector<model::AccessCost*> accesses;
  for (model::RatedLayout* layout : {ranking.before ? &*ranking.before : nullptr, &ranking.layouts.front()}) {
    for (size_t i = 0; layout != nullptr && i < layout->accesses.size(); ++i)
      accesses.push_back(&layout->accesses[i]);
  }
  std::vector<model::Request> requests(accesses.size());
  std::ranges::transform(accesses, requests.begin(), &model::AccessCost::worst);
  const std::vector<Row> rows = run_requests(requests, device);
  for (size_t i = 0; i < rows.size(); ++i) accesses[i]->measured_cycles = rows[i].figures["cycles"];
}

}  // namespace gpumem::cli
