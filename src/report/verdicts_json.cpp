#include <nlohmann/json.hpp>

#include "report/json_text.hpp"
#include "report/verdicts.hpp"

namespace gpumem::report {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json names_of(const compare::Metrics& metrics) {
  Json names = Json::array();
  for (const Metric* metric : metrics) names.push_back(metric->column);
  return names;
}

Json json_of(const compare::Judgement& row, const char* before, const char* after) {
  const auto figure = [&](double value) { return row.metric != nullptr ? Json(value) : Json(); };
  Json json;
  json["suite"] = row.row->suite;
  json["variant"] = row.row->variant;
  json["params"] = row.row->point;
  json["verdict"] = name_of(row.verdict);
  json["fails"] = row.fails;
  json["metric"] = row.metric != nullptr ? Json(row.metric->column) : Json();
  json[before] = figure(row.before.value);
  json[after] = figure(row.after.value);
  json["change_percent"] = figure(row.change_percent());
  json["estimated"] = row.estimated;
  json["note"] = or_null(row.note);
  return json;
}

Json json_of(const compare::Outlier& outlier) {
  Json rows = Json::array();
  for (const auto& [row, of_reference] : outlier.rows) {
    rows.push_back(json_of(row, "expected", "actual"));
    rows.back()["against"] = of_reference ? "reference" : "median";
  }
  const compare::Card& card = *outlier.card;
  return {{"host", or_null(card.host)},
          {"gpu", or_null(card.gpu)},
          {"pci_address", or_null(card.pci_address)},
          {"device", or_null(card.device)},
          {"file", card.file},
          {"complete", card.complete},
          {"rows", rows}};
}

}  // namespace

std::string to_json(const compare::Comparison& comparison) {
  Json json{{"passed", comparison.passed()},
            {"metrics", names_of(comparison.metrics)},
            {"threshold_percent", comparison.rules.threshold_percent},
            {"suite_thresholds", comparison.rules.suite_thresholds},
            {"incomplete", comparison.incomplete_files}};
  for (const auto& [verdict, count] : comparison.tally()) json["verdicts"][name_of(verdict)] = count;
  Json& rows = json["rows"];
  for (const compare::Judgement& row : comparison.rows) {
    rows.push_back(json_of(row, "old", "new"));
    rows.back()["gpu"] = or_null(row.card->gpu);
  }
  return json_text(json);
}

std::string to_json(const compare::Fleet& fleet) {
  Json json{{"passed", fleet.passed()},
            {"cards", fleet.cards()},
            {"expected", fleet.expected() ? Json(*fleet.expected()) : Json()},
            {"models", Json::array()},
            {"outliers", Json::array()}};
  for (const compare::CardModel& model : fleet.models()) {
    json["models"].push_back({{"device", or_null(model.device)},
                              {"cards", model.cards},
                              {"metrics", names_of(model.metrics)},
                              {"has_reference", model.has_reference},
                              {"estimated", model.estimated}});
    for (const compare::Outlier& outlier : model.outliers) json["outliers"].push_back(json_of(outlier));
  }
  return json_text(json);
}

}  // namespace gpumem::report
