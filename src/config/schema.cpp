#include "config/schema.hpp"

#include <nlohmann/json.hpp>

#include "config/config.hpp"
#include "results/result_json.hpp"

namespace gpumem {
namespace {

// In draft 7, which editors know best. What stands under "x-some" may be given once or as a list.
constexpr std::string_view kFrame = R"({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "gpumem config",
  "type": "object", "additionalProperties": false, "required": ["benchmarks"],
  "properties": {
    "$schema": {"type": "string"},
    "cache": {"enum": ["cold", "warm"], "description": "Whether each launch finds its data in DRAM or in L2"},
    "seed": {"type": ["integer", "string"], "minimum": 0, "description": "Of the random inputs"},
    "timeout": {"type": ["integer", "string"], "minimum": 1, "description": "Seconds that a launch may take"},
    "benchmarks": {"x-some": {"$ref": "#/definitions/benchmark"}}
  },
  "definitions": {
    "value": {"type": ["string", "number", "boolean"]},
    "expression": {"type": ["integer", "string"], "description": "A number, or a C expression over params"},
    "max_excess": {"type": ["integer", "string"], "minimum": 0,
                   "description": "A trace fails if one shared request wastes more wavefronts than this"},
    "file": {"type": "object", "additionalProperties": false, "required": ["file"],
             "properties": {"file": {"type": "string", "description": "A .npy file, or raw elements"}}},
    "benchmark": {"if": {"required": ["suite"]}, "then": {"$ref": "#/definitions/suite"},
                  "else": {"$ref": "#/definitions/own"}},
    "suite": {
      "type": "object", "additionalProperties": false,
      "properties": {"suite": {"enum": []}, "params": {"type": "object"}, "variants": {},
                     "max_excess": {"$ref": "#/definitions/max_excess"}}
    },
    "own": {
      "type": "object", "additionalProperties": false, "required": ["buffers", "variants"],
      "properties": {
        "name": {"type": "string", "description": "The rows' suite; the source's name by default"},
        "question": {"type": "string", "description": "The line above the table"},
        "params": {"type": "object", "additionalProperties": {"x-some": {"$ref": "#/definitions/value"}}},
        "let": {"type": "object", "additionalProperties": {"$ref": "#/definitions/value"},
                "description": "Derived parameters, which are no part of a row's key"},
        "where": {"$ref": "#/definitions/value", "description": "Only the points at which this expression holds"},
        "buffers": {"type": "object", "additionalProperties": {"$ref": "#/definitions/buffer"}},
        "variants": {"x-some": {"$ref": "#/definitions/variant"}, "description": "The first is the baseline"},
        "tolerance": {"type": "number", "minimum": 0, "exclusiveMaximum": 1,
                      "description": "Relative; without it, outputs match bit for bit"},
        "absolute_tolerance": {"type": "number", "minimum": 0, "description": "An error that any float may have"}
      }
    },
    "variant": {
      "type": "object", "additionalProperties": false, "oneOf": [{"required": ["kernel"]}, {"required": ["steps"]}],
      "properties": {
        "kernel": {"$ref": "#/definitions/kernel"},
        "steps": {"x-some": {"$ref": "#/definitions/step"}, "description": "In place of a kernel; timed together"},
        "before": {"$ref": "#/definitions/untimed"},
        "after": {"$ref": "#/definitions/untimed"},
        "name": {"type": "string", "description": "The kernel's by default"},
        "probe": {"type": "boolean", "description": "Timed, but not compared and given no speedup"}
      }
    },
    "kernel": {"type": "string", "description": "As C++ names it; template arguments may be {parameters}"},
    "untimed": {"anyOf": [{"type": "array", "items": {"$ref": "#/definitions/step"}}, {"$ref": "#/definitions/step"}]},
    "step": {"anyOf": [{"$ref": "#/definitions/launch"}, {"$ref": "#/definitions/fill"}, {"$ref": "#/definitions/copy"}]},
    "launch": {"type": "object", "additionalProperties": false, "required": ["kernel"],
               "properties": {"kernel": {"$ref": "#/definitions/kernel"}}},
    "fill": {"type": "object", "additionalProperties": false, "required": ["fill"],
             "properties": {"fill": {"type": "string"}, "value": {"$ref": "#/definitions/value"},
                            "count": {"$ref": "#/definitions/expression"}}},
    "copy": {"type": "object", "additionalProperties": false, "required": ["copy", "to"],
             "properties": {"copy": {"type": "string"}, "to": {"type": "string"},
                            "count": {"$ref": "#/definitions/expression"}}},
    "buffer": {
      "type": "object", "additionalProperties": false, "required": ["dtype", "count", "role"],
      "properties": {
        "dtype": {"type": "string", "description": "u8 to u64, i8 to i64, f16, bf16, f32, f64, e4m3, e5m2, or a parameter"},
        "count": {"$ref": "#/definitions/expression"},
        "role": {"enum": ["in", "out", "inout", "scratch"]},
        "init": {"anyOf": [{"enum": ["random", "zero"]}, {"$ref": "#/definitions/value"}, {"$ref": "#/definitions/file"}],
                 "description": "random, zero, a number, a range such as 0..n-1 or -1.0..1.0, or a file"},
        "memory": {"enum": ["device", "pinned"]},
        "symbol": {"type": "string", "description": "The buffer is this __constant__ or __device__ variable"},
        "expected": {"anyOf": [{"type": "string"}, {"$ref": "#/definitions/file"}],
                     "description": "A file that the output must match"}
      }
    }
  }
})";

// A step inherits these from its variant, and that from its benchmark.
constexpr std::string_view kLaunchKeys = R"({
  "source": {"type": "string", "description": "A .cu or .ptx file, relative to the config"},
  "include_dirs": {"type": ["array", "string"], "items": {"type": "string"}},
  "defines": {"type": "object", "additionalProperties": {"$ref": "#/definitions/value"}},
  "flags": {"type": ["array", "string"], "items": {"type": "string"}, "description": "For nvcc, a word each"},
  "grid": {"x-some": {"$ref": "#/definitions/expression"}, "maxItems": 3},
  "block": {"x-some": {"$ref": "#/definitions/expression"}, "maxItems": 3},
  "cluster": {"x-some": {"$ref": "#/definitions/expression"}, "maxItems": 3},
  "cooperative": {"type": "boolean", "description": "All blocks are resident at once, as grid.sync() needs"},
  "shared_bytes": {"$ref": "#/definitions/expression"},
  "args": {"description": "Buffers, buffer+offset, scalars, {\"f32\": 2}, {\"struct\": [...]} or {\"tensor_map\": ...}"}
})";

// A variant inherits these from its benchmark.
constexpr std::string_view kVariantKeys = R"({
  "flops": {"$ref": "#/definitions/expression"},
  "bytes": {"$ref": "#/definitions/expression"},
  "allow_races": {"type": "boolean", "description": "A race that a trace finds is noted, and is not wrong"},
  "max_excess": {"$ref": "#/definitions/max_excess"}
})";

// What a benchmark of this suite may hold.
Json rule_for(const Suite& suite) {
  Json rule;
  rule["if"]["properties"]["suite"]["const"] = suite.name;
  Json& keys = rule["then"]["properties"];
  keys["suite"]["description"] = suite.question;
  keys["variants"]["x-some"]["enum"] = variant_names(suite);
  keys["params"]["additionalProperties"] = false;
  for (const Parameter& parameter : suite.parameters) {
    Json& values = keys["params"]["properties"][parameter.name];
    values["x-some"]["$ref"] = "#/definitions/value";
    values["description"] = parameter.help;
  }
  return rule;
}

void spell_out_lists(Json& schema) {
  if (!schema.is_structured()) return;
  for (Json& part : schema) spell_out_lists(part);
  if (!schema.contains("x-some")) return;
  const Json one = schema["x-some"];
  schema.erase("x-some");
  schema["if"]["type"] = "array";
  schema["then"] = {{"items", one}, {"minItems", 1}};
  schema["else"] = one;
}

}  // namespace

std::string config_schema() {
  Json schema = Json::parse(kFrame);
  Json& definitions = schema["definitions"];
  for (const char* holder : {"own", "variant", "launch"})
    definitions[holder]["properties"].update(Json::parse(kLaunchKeys));
  for (const char* holder : {"own", "variant"})
    definitions[holder]["properties"].update(Json::parse(kVariantKeys));
  for (const SuitePtr& suite : catalog()) {
    definitions["suite"]["properties"]["suite"]["enum"].push_back(suite->name);
    definitions["suite"]["allOf"].push_back(rule_for(*suite));
  }
  spell_out_lists(schema);
  return schema.dump(2) + "\n";
}

}  // namespace gpumem
