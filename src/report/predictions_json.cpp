#include <nlohmann/json.hpp>

#include "report/predictions.hpp"

namespace gpumem::report {
namespace {

using Json = nlohmann::ordered_json;

// As `explain --offsets` takes them.
Json offsets_of(const model::Request& request, model::Arch arch) {
  std::vector<int64_t> offsets(model::warp_size(arch), -1);
  model::for_each_lane(request.active, [&](int lane) { offsets[lane] = request.address[lane]; });
  return offsets;
}

Json figures_of(const model::Cost& cost, model::Space space = model::Space::shared) {
  Json json{{unit_of(space) + "s", cost.count}, {"ideal", cost.ideal}, {"excess", cost.excess()}};
  if (cost.cycles > 0) json["cycles"] = cost.cycles;
  return json;
}

Json json_of(const model::Tile& tile, const model::RatedLayout& rated) {
  const std::optional<std::string> swizzle = rated.layout.cute_swizzle();
  Json json{{"index", rated.layout.c_index()},
            {"bytes", rated.bytes},
            {"excess", rated.excess},
            {"pitch", rated.layout.pitch},
            {"cute", swizzle ? Json(*swizzle) : Json()}};
  for (size_t i = 0; i < tile.accesses.size(); ++i) {
    const model::AccessCost& cost = rated.accesses[i];
    Json access{{"access", tile.accesses[i].text}, {"requests", tile.accesses[i].requests.size()}};
    access.update(figures_of(cost.total));
    access["worst"] = figures_of(cost.worst_cost);
    if (cost.measured_cycles) access["worst"]["measured_cycles"] = *cost.measured_cycles;
    json["accesses"].push_back(access);
  }
  return json;
}

}  // namespace

std::string to_json(const model::Explanation& answer) {
  const model::Request& request = answer.request;
  Json json{{"arch", name_of(answer.arch)},
            {"space", name_of(request.space)},
            {"op", name_of(request.op)},
            {"width", request.width}};
  json.update(figures_of(answer.cost, request.space));
  if (answer.measured_cycles) json["measured_cycles"] = *answer.measured_cycles;
  if (answer.measured_sectors) json["measured_sectors"] = *answer.measured_sectors;
  if (answer.measured_gb_per_s) json["measured_gb_per_s"] = *answer.measured_gb_per_s;
  json.update(Json{{"basis", basis_of(answer.arch)},
                   {"why", answer.why},
                   {"cure", answer.cure.empty() ? Json() : Json(answer.cure)},
                   {"offsets", offsets_of(request, answer.arch)}});
  return json.dump(2) + "\n";
}

std::string to_json(const model::Tile& tile, const model::LayoutRanking& ranking) {
  Json json{{"arch", name_of(tile.arch)},
            {"rows", tile.rows},
            {"cols", tile.cols},
            {"element_bytes", tile.element_bytes},
            {"basis", basis_of(tile.arch)},
            {"conflict_free", ranking.layouts.front().excess == 0},
            {"before", ranking.before ? json_of(tile, *ranking.before) : Json()}};
  for (const model::RatedLayout& rated : ranking.layouts) json["layouts"].push_back(json_of(tile, rated));
  return json.dump(2) + "\n";
}

}  // namespace gpumem::report
