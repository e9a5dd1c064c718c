#include <memory>

#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "cli/prediction_options.hpp"
#include "report/predictions.hpp"

namespace gpumem::cli {
namespace {

struct LayoutOptions : PredictionOptions {
  std::optional<std::string> tile;
  std::vector<std::string> accesses;
};

ExitStatus layout(const LayoutOptions& options) {
  if (!options.tile || options.accesses.empty()) {
    throw InputError("give --tile and at least one --access; 'gpumem layout --help' has an example");
  }
  const model::Tile tile =
      model::parse_tile(*options.tile, options.dtype(), options.accesses, options.arch());
  model::LayoutRanking ranking = model::rank_layouts(tile);
  if (options.measure) measure(ranking, options.device);
  options.print(report::to_text(tile, ranking, stdout_style()), report::to_json(tile, ranking));
  return ExitStatus::ok;
}

}  // namespace

Command layout_command() {
  const auto options = std::make_shared<LayoutOptions>();
  return {
      .name = "layout",
      .summary = "Find a padding or swizzle that suits all accesses to a shared tile",
      .examples = {"gpumem layout --tile 32x32 --dtype f32 --access 'op=store; row=k; col=lane; k=0..31' \\",
                   "  --access 'op=load; row=lane; col=k; k=0..31'"},
      .options = options->after({
          {"--tile", "ROWSxCOLS", "The tile's shape, in elements", &options->tile},
          {"--access", "SETTINGS",
           "row= and col= in C; optional op=, width=, active=, loops (k=0..31); repeatable",
           &options->accesses},
      }),
      .run = [options] { return layout(*options); },
  };
}

}  // namespace gpumem::cli
