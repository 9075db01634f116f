#include "offloader/search/store.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>

namespace clocl::search {
namespace {

constexpr int kStoreVersion = 1;

[[noreturn]] void throw_store_error(sqlite3* database, std::string_view problem) {
  const char* file = sqlite3_db_filename(database, "main");
  throw std::runtime_error(fmt::format("cannot use the measurements in {}: {}\nRemove that file to measure afresh.",
                                       file != nullptr ? file : "the output folder", problem));
}

class Statement {
 public:
  template <class... Values>
  Statement(sqlite3* database, const std::string& sql, const Values&... values) : database_(database) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr));
    statement_.reset(prepared);
    [[maybe_unused]] int index = 0;
    (check(bind(++index, values)), ...);
  }

  // Whether there is another row.
  bool step() { return check(sqlite3_step(statement_.get())) == SQLITE_ROW; }

  double number(int column) const { return sqlite3_column_double(statement_.get(), column); }
  std::string text(int column) const {
    return reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  }

 private:
  int bind(int index, double value) { return sqlite3_bind_double(statement_.get(), index, value); }
  int bind(int index, const std::string& value) {
    return sqlite3_bind_text(statement_.get(), index, value.c_str(), -1, SQLITE_TRANSIENT);
  }

  int check(int status) const {
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
      throw_store_error(database_, sqlite3_errmsg(database_));
    }
    return status;
  }

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

int stored_version(sqlite3* database) {
  Statement version(database, "PRAGMA user_version");
  version.step();
  return static_cast<int>(version.number(0));
}

}  // namespace

const char* name_of(Measurement::Status status) {
  return std::array{"good", "wrong", "failed", "not offloaded", "stopped"}.at(static_cast<size_t>(status));
}

Store::Store(const std::filesystem::path& file, std::string experiment)
    : database_(nullptr, sqlite3_close), experiment_(std::move(experiment)) {
  sqlite3* database = nullptr;
  const int status = sqlite3_open(file.c_str(), &database);
  database_.reset(database);
  if (status != SQLITE_OK) throw_store_error(database, sqlite3_errstr(status));
  // Surviving the end of the process is enough, and waiting for the disk would slow every trial.
  Statement(database, "PRAGMA synchronous = OFF").step();
  const int version = stored_version(database);
  if (version > kStoreVersion) throw_store_error(database, "a newer clocl wrote them");
  if (version == kStoreVersion) return;
  Statement(database, "DROP TABLE IF EXISTS measurements").step();
  Statement(
      database,
      "CREATE TABLE measurements (experiment TEXT, placement TEXT, status INTEGER NOT NULL, seconds REAL NOT NULL,"
      " figure REAL NOT NULL, detail TEXT NOT NULL, statistics TEXT NOT NULL, PRIMARY KEY (experiment, placement))")
      .step();
  Statement(database, fmt::format("PRAGMA user_version = {}", kStoreVersion)).step();
}

std::optional<Measurement> Store::find(const std::string& placement) const {
  Statement row(database_.get(),
                "SELECT status, seconds, figure, detail, statistics FROM measurements"
                " WHERE experiment = ? AND placement = ?",
                experiment_, placement);
  if (!row.step()) return std::nullopt;
  return Measurement{static_cast<Measurement::Status>(static_cast<int>(row.number(0))), row.number(1), row.number(2),
                     row.text(3), row.text(4)};
}

void Store::save(const std::string& placement, const Measurement& measurement) {
  Statement(database_.get(), "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?, ?)", experiment_, placement,
            static_cast<double>(static_cast<int>(measurement.status)), measurement.seconds, measurement.figure,
            measurement.detail, measurement.statistics)
      .step();
}

}  // namespace clocl::search
