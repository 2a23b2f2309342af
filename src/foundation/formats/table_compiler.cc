#include "foundation/formats/table_compiler.h"

#include "foundation/formats/toml.h"

#include <algorithm>
#include <map>
#include <set>

#include "foundation/base/dates.h"
#include "foundation/base/version.h"

namespace gpuready {
namespace {

constexpr int kTablesFileFormat = 1;

struct TableFieldType {
  std::string name;
  bool is_optional = false;
  bool is_list = false;
  bool is_pair = false;
};

TableFieldType field_type_in(std::string_view written) {
  return {std::string(trim(before(written, "["), "?")), written.ends_with('?'),
          contains(written, "["), contains(written, "[2]")};
}

std::string text_of_cell(const toml::node& node) {
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  return node.value_or(std::string());
}

bool is_requirement_in_table(std::string_view text) {
  const std::size_t end_of_name = std::min(text.find_first_of("<>=!~"), text.size());
  return end_of_name != 0 && VersionRange::parse(text.substr(end_of_name));
}

bool is_of_type(const toml::node& node, const std::string& type) {
  const std::string text = text_of_cell(node);
  const auto is_pin = [](const std::string& pin) {
    return Version::parse(after(pin, "=")).has_value();
  };
  const auto is_kernel = [](std::string_view word) {
    return (consume(word, "sm_") || consume(word, "compute_")) &&
           to_int(trim(before(word, "/"), "af"));
  };
  // Control characters separate the packed rows.
  if (std::ranges::any_of(
          text, [](unsigned char each) { return each < ' ' && each != '\n' && each != '\t'; }))
    return false;
  if (type == "number") return node.is_integer();
  if (type == "flag") return node.is_boolean();
  if (type == "version") return Version::parse(text).has_value();
  if (!node.is_string()) return false;
  if (type == "date") return days_after(text, 0) == text;
  if (type == "kernels") return std::ranges::all_of(words(text), is_kernel);
  if (type == "range") return VersionRange::parse(text).has_value();
  if (type == "requirement") return is_requirement_in_table(text);
  if (type == "pins") return std::ranges::all_of(words(text), is_pin);
  if (contains(type, "|")) return contains("|" + type + "|", "|" + text + "|");
  return type == "text" || type == "code" || type == "new_code";
}

class CatalogCompiler {
 public:
  void add_file(const std::string& name, const toml::table& file, const toml::table& schemas) {
    const toml::table* schema = schemas[name.substr(name.find('/') + 1)].as_table();
    if (schema == nullptr) return refuse(file, "this file has no schema");
    for (const auto& [table, rows] : file) {
      if (!schema->contains(table)) refuse(rows, "the schema has no table " + std::string(table));
    }
    for (const auto& [table, fields] : *schema) {
      const toml::array* rows = file[table].as_array();
      if (rows == nullptr || rows->empty())
        return refuse(file, "the table " + std::string(table) + " has no rows");
      std::string& packed = files_[name][std::string(table)];
      if (packed.empty()) packed = names_in(fields.ref<toml::table>());
      packed += pack_rows(*rows, fields.ref<toml::table>(), '\x1e',
                          table == "release" ? "version" : "from");
    }
  }

  void add_text(const std::string& name, const std::string& text) { texts_[name] = text; }

  void refuse(const toml::node& node, const std::string& message) {
    errors_.push_back(place_of(node) + message);
  }

  PackedTables finish(const std::function<bool(const std::string&)>& is_earlier_code) {
    for (const auto& [code, place] : codes_used_) {
      if (!codes_.contains(code) && !is_earlier_code(code))
        errors_.push_back(place + code + " is not a finding code");
    }
    for (const auto& [name, tables] : files_) {
      for (const auto& [table, packed] : tables)
        texts_[name].append(table).append(":").append(packed).append("\x1d");
    }
    std::string index;
    std::string bodies;
    for (const auto& [name, text] : texts_) {
      index += format_text("{}={} ", name, text.size());
      bodies += text;
    }
    return {index + "\n" + bodies, errors_};
  }

 private:
  static std::string place_of(const toml::node& node) {
    return *node.source().path + ":" + std::to_string(node.source().begin.line) + ": ";
  }

  static std::string names_in(const toml::table& fields) {
    std::string names;
    for (const auto& [name, type] : fields) names.append(name).append(" ");
    return names;
  }

  static const toml::node* schema_of(const toml::table& fields, std::string_view key) {
    if (const toml::node* exact = fields.get(key)) return exact;
    for (const auto& [name, type] : fields) {
      if (name.str().ends_with('*') && key.starts_with(before(name, "*"))) return &type;
    }
    return nullptr;
  }

  std::string pack_value(const std::string& key, const toml::node& node,
                         const TableFieldType& type) {
    const std::string text = text_of_cell(node);
    if (!is_of_type(node, type.name)) refuse(node, key + " is not of the type " + type.name);
    if (type.name == "code") codes_used_.emplace_back(text, place_of(node));
    if (type.name == "new_code" && !codes_.insert(text).second)
      refuse(node, text + " is there twice");
    return '\x1c' + text;
  }

  std::string pack_field(const std::string& key, const toml::node& value,
                         const toml::node& schema) {
    const toml::array* list = value.as_array();
    if (const toml::table* fields = schema.as_table();
        fields != nullptr && list != nullptr && !list->empty())
      return '\x1c' + names_in(*fields) + pack_rows(*list, *fields, '\x02');
    const TableFieldType type = field_type_in(schema.value_or("rows"));
    if (type.is_pair && (list == nullptr || list->size() != 2))
      refuse(value, key + " is not a list of two");
    if (list != nullptr && list->empty() && !type.is_optional) refuse(value, key + " is empty");
    if (list == nullptr || !type.is_list) return pack_value(key, value, type);
    std::string packed;
    for (const toml::node& item : *list) packed += pack_value(key, item, type);
    return packed;
  }

  std::string pack_rows(const toml::array& rows, const toml::table& fields, char mark,
                        const char* rising = "from") {
    std::string packed;
    Version last;
    for (const toml::node& node : rows) {
      const toml::table* row = node.as_table();
      if (row == nullptr || row->empty()) {
        refuse(node, "this is not a row");
        continue;
      }
      packed += mark;
      for (const auto& [name, value] : *row) {
        const std::string key(name);
        const toml::node* schema = schema_of(fields, key);
        if (schema == nullptr) refuse(value, "the schema has no field " + key);
        if (schema != nullptr)
          packed += static_cast<char>(mark + 1) + key + pack_field(key, value, *schema);
      }
      for (const auto& [name, type] : fields) {
        if (!field_type_in(type.value_or("rows?")).is_optional && !row->contains(name))
          refuse(node, "this row lacks " + std::string(name));
      }
      // A lookup takes the last row that starts at or before a version.
      const auto from = Version::parse((*row)[rising].value_or(""));
      if (from && last.known() && *from <= last) refuse(node, "this row is out of order");
      last = from.value_or(last);
    }
    return packed;
  }

  std::map<std::string, std::map<std::string, std::string>> files_;
  std::map<std::string, std::string> texts_;
  std::set<std::string> codes_;
  std::vector<std::pair<std::string, std::string>> codes_used_;
  Strings errors_;
};

std::string name_of_schema(const std::string& file) {
  return file.substr(0, file.find('/') + 1) + "schema";
}

PackedTables refusal_of(const toml::parse_error& error, const std::string& path) {
  return {
      .errors = {format_text("{}:{}: {}", path, error.source().begin.line, error.description())}};
}

bool is_renewable(const std::string& name, const toml::table& schemas) {
  const toml::array* names = schemas["renewable"].as_array();
  return names != nullptr && std::ranges::any_of(*names, [&](const toml::node& each) {
           return text_of_cell(each) == name.substr(name.find('/') + 1);
         });
}

}  // namespace

PackedTables pack_tables(const std::vector<TableFileToPack>& files) {
  CatalogCompiler compiler;
  for (const TableFileToPack& file : files) {
    try {
      compiler.add_file(file.name, toml::parse(file.text, file.path), toml::parse(file.schema));
    } catch (const toml::parse_error& error) {
      return refusal_of(error, file.path);
    }
    compiler.add_text(name_of_schema(file.name), file.schema);
  }
  return compiler.finish([](const std::string&) { return false; });
}

PackedTables pack_tables_file(std::string_view text, const std::string& path,
                              const RulesForTablesFile& rules) try {
  const toml::table whole = toml::parse(text, path);
  const std::string date = whole["date"].value_or("");
  if (whole["format"].value_or(0) != kTablesFileFormat) {
    return {.errors = {format_text("{}:1: this gpuready reads only files with format = {}", path,
                                   kTablesFileFormat)}};
  }
  if (days_after(date, 0) != date)
    return {.errors = {path + ":1: it has no line such as date = \"2027-01-31\""}};
  CatalogCompiler compiler;
  std::map<std::string, toml::table> parsed_schemas;  // several files share one
  for (const auto& [key, file] : whole) {
    const std::string name(key);
    if (name == "format" || name == "date") continue;
    toml::table& schemas = parsed_schemas[name_of_schema(name)];
    if (schemas.empty()) schemas = toml::parse(rules.schema_named(name_of_schema(name)));
    if (file.is_table() && is_renewable(name, schemas)) {
      compiler.add_file(name, *file.as_table(), schemas);
    } else {
      compiler.refuse(file, name + " is not among the tables that can be renewed");
    }
  }
  PackedTables packed = compiler.finish(rules.is_finding_code);
  if (whole.size() == 2) packed.errors = {path + ":1: it has no tables"};
  packed.date = date;
  return packed;
} catch (const toml::parse_error& error) {
  return refusal_of(error, path);
}

}  // namespace gpuready
