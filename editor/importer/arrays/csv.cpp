// Tables of numbers as spreadsheets, NumPy and pandas write them. libcsv splits the text into cells, and this file
// decides what the cells mean.
#include <csv.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "editor/importer/arrays/formats.hpp"
#include "editor/importer/arrays/numbers.hpp"
#include "editor/importer/text.hpp"

namespace tp::importer {
namespace {

constexpr size_t kMostColumns = size_t{1} << 22;
constexpr size_t kMostCellBytes = size_t{1} << 16;
constexpr size_t kMostTextRows = 64;
constexpr size_t kBytesShown = 40;
constexpr size_t kNamesShown = 8;
constexpr std::string_view kDigits = "0123456789";

using Row = std::vector<std::string>;

std::string shown(std::string_view cell) {
    return quote(cell.substr(0, kBytesShown)) + (cell.size() > kBytesShown ? "..." : "");
}

/// Reads the separator from Excel's line "sep=;", or else from the last row, since titles may hold any character.
char find_separator(std::string_view text) {
    if (text.starts_with("sep=") && text.size() > 4) return text[4];
    text = trimmed(text);
    const std::string_view last = text.substr(text.find_last_of("\r\n") + 1);
    const auto has = [&](std::string_view part) { return last.find(part) != std::string_view::npos; };
    if (has(";")) return ';';
    if (has("\t") && !has(",\t")) return '\t';
    return has(" ") && !has(",") ? ' ' : ',';
}

bool is_number(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return Numbers().append(cell);
}

/// Whether a cell could be a column's name, as opposed to a number in a form that we do not read, or a missing one.
bool is_name(std::string cell) {
    for (char& c : cell) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    constexpr std::array kMissing{"n/a", "#n/a", "na", "<na>", "null", "none"};
    if (cell.empty() || std::ranges::count(kMissing, cell) > 0) return false;
    if (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'))) return false;
    // The last two are the typographic minus sign, and how full-width digits start.
    if (cell.find_first_of("0123456789+-.(<>~$") == 0 || cell.starts_with("\xe2\x88\x92") ||
        cell.starts_with("\xef\xbc"))
        return false;
    return true;
}

/// Whether the cells from `first` on are 0, 1, 2 and so on, which is how pandas names columns that have no names.
bool counts_from_zero(const Row& row, size_t first) {
    for (size_t i = first; i < row.size(); ++i) {
        if (row[i] != std::to_string(i - first)) return false;
    }
    return row.size() > first;
}

/// Whether the mark at `at` could separate thousands, as in "1,234" and "-12.500".
bool could_group(std::string_view cell, size_t at) {
    const size_t start = cell.find_first_not_of("+-");
    return at > start && at - start <= 3 && cell[start] != '0' && cell.size() == at + 4 &&
           cell.find_first_not_of(kDigits, at + 1) == std::string_view::npos;
}

/// Takes rows of cells, and makes an array of those that hold the data.
class Table {
public:
    Table(char separator, const Warn& warn) : separator_(separator), warn_(warn) {}

    /// `number` counts from 1, as a spreadsheet does.
    void add(Row& row, size_t number) {
        if (separator_ == ' ') std::erase(row, "");
        while (!row.empty() && row.back().empty()) row.pop_back();
        if (row.empty()) {
            if (!empty_row_) empty_row_ = number;
        } else if (row[0] == "#" || row[0].starts_with("# ")) {
            // This is a comment, as numpy.savetxt writes its header.
        } else if (rows_ > 0 || !take_as_text(row, number)) {
            add_numbers(row, number);
        }
    }

    Array finish() const {
        if (rows_ == 0) fail(Fault::BadModel, "it has no row of numbers; give a table with one number in each cell");
        if (mark_ && is_mark_doubtful_) {
            fail(Fault::BadModel,
                 "{}, in which {} could mark thousands or a fraction; save with commas between the cells and points in "
                 "the numbers",
                 mark_->place, quote({&mark_->character, 1}));
        }
        if (first_counts_ && rows_ > 1 && width_ > 1 && mark_) {
            fail(Fault::BadModel,
                 "its first row counts from 0, as the header that pandas writes does; save it with header=False or, if "
                 "that row is data, write its 0 as 0.0");
        }
        if (first_counts_ && rows_ > 1 && (width_ > 1 || marked_ == rows_ - 1))
            warn_("its first row is taken as data, though it counts from 0 as the header that pandas writes does");
        if (text_rows_ > 0) warn_(describe_text());
        return numbers_.array({static_cast<int64_t>(rows_), static_cast<int64_t>(width_ - skipped_columns_)});
    }

private:
    struct Mark {
        char character;
        std::string place;
    };

    static std::string place(const Row& row, size_t number, size_t column) {
        return fmt::format("row {}, column {} {}", number, column + 1,
                           row[column].empty() ? "is empty" : "holds " + shown(row[column]));
    }

    /// Keeps a row above the data if it is a title or a header.
    bool take_as_text(Row& row, size_t number) {
        if (number == 1 && row[0].starts_with("sep=")) return true;
        const bool is_text = std::ranges::none_of(row, is_number) && std::ranges::any_of(row, is_name);
        const bool is_header = row[0].empty() && row.size() > 2 && counts_from_zero(row, 1);
        if ((!is_text && !is_header) || text_rows_ == kMostTextRows) return false;
        ++text_rows_;
        header_ = std::move(row);
        header_row_ = number;
        return true;
    }

    void start_data(const Row& row, size_t number) {
        width_ = row.size();
        first_counts_ = text_rows_ == 0 && counts_from_zero(row, 0);
        // Text that an empty row separates from the data is a title, whatever its width.
        if (header_row_ + 1 != number && header_.size() != width_) header_.clear();
        if (header_.empty()) return;
        if (header_.size() != width_) {
            fail(Fault::BadModel,
                 "row {} has text for {} column{}, but row {} has {} cells; give each column one name and number",
                 header_row_, header_.size(), header_.size() == 1 ? "" : "s", number, width_);
        }
        // In a single column, nothing else tells a spoiled number from a second header.
        const std::vector<std::string_view> words = split(header_[0], ' ');
        if (width_ == 1 && (text_rows_ > 1 || is_number(std::string(words.back())))) {
            fail(Fault::BadModel, "{}, which is no number; leave at most a name above the numbers",
                 place(header_, header_row_, 0));
        }
        // pandas and R write the rows' labels in a first column that has no name.
        if (text_rows_ == 1 && header_[0].empty()) skipped_columns_ = 1;
    }

    void add_numbers(Row& row, size_t number) {
        if (rows_ == 0) start_data(row, number);
        for (size_t column = skipped_columns_; column < row.size(); ++column) add_number(row, number, column);
        if (row.size() != width_) {
            fail(Fault::BadModel, "row {} has {} cells, but the rows above have {}; put a number in every cell", number,
                 row.size(), width_);
        }
        if (width_ == 1 && empty_row_) {
            fail(Fault::BadModel,
                 "row {} is empty, which in a single column may be a missing number; fill or remove it", *empty_row_);
        }
        ++rows_;
    }

    void add_number(const Row& row, size_t number, size_t column) {
        const std::string& cell = row[column];
        const size_t at = cell.find_first_of(".,");
        const bool has_two_styles = separator_ == ';' || separator_ == '\t';
        const bool has_comma = has_two_styles && at != std::string::npos && cell[at] == ',';
        if (!(has_comma ? numbers_.append(std::string(cell).replace(at, 1, ".")) : numbers_.append(cell))) {
            fail(Fault::BadModel, "{}; give a plain number such as -1234.5, with no unit or mark for thousands",
                 place(row, number, column) + (cell.empty() ? "" : ", which is no number"));
        }
        if (at == std::string::npos) return;
        ++marked_;
        if (!mark_) mark_ = Mark{cell[at], place(row, number, column)};
        if (mark_->character != cell[at]) {
            fail(Fault::BadModel, "{}, but {}; use one decimal mark, and none for thousands", mark_->place,
                 place(row, number, column));
        }
        is_mark_doubtful_ = is_mark_doubtful_ && has_two_styles && could_group(cell, at);
    }

    std::string describe_text() const {
        if (header_.empty()) return "the text above the numbers is skipped";
        Row names(std::min(header_.size() - skipped_columns_, kNamesShown));
        for (size_t i = 0; i < names.size(); ++i) names[i] = shown(header_[skipped_columns_ + i]);
        return fmt::format(
            "row {} is a header{}; a model has no names for columns, so they go in the file's order: {}{}", header_row_,
            skipped_columns_ > 0 ? ", and column 1 labels the rows" : "", fmt::join(names, ", "),
            header_.size() - skipped_columns_ > names.size() ? ", ..." : "");
    }

    const char separator_;
    const Warn& warn_;
    Numbers numbers_;
    size_t rows_ = 0;
    /// The cells in a row, including any that are skipped.
    size_t width_ = 0;
    size_t skipped_columns_ = 0;
    size_t text_rows_ = 0;
    /// The last row of text.
    Row header_;
    size_t header_row_ = 0;
    bool first_counts_ = false;
    std::optional<size_t> empty_row_;
    /// The first decimal mark, how many cells have one, and whether every one of them could separate thousands.
    std::optional<Mark> mark_;
    size_t marked_ = 0;
    bool is_mark_doubtful_ = true;
};

/// Feeds libcsv's cells to a table, a row at a time.
class Splitter {
public:
    Splitter(char separator, Table& table) : table_(table) {
        csv_init(&parser_, CSV_REPALL_NL);
        csv_set_delim(&parser_, separator);
        csv_set_blk_size(&parser_, kMostCellBytes);
    }
    Splitter(const Splitter&) = delete;
    Splitter& operator=(const Splitter&) = delete;
    ~Splitter() { csv_free(&parser_); }

    void split(std::string_view text) {
        // Rows are handed on between pieces, so that no refusal is thrown through libcsv.
        for (size_t at = 0; at < text.size(); at += kMostCellBytes) {
            const std::string_view piece = text.substr(at, kMostCellBytes);
            if (csv_parse(&parser_, piece.data(), piece.size(), end_cell, end_row, this) != piece.size())
                throw std::bad_alloc();
            hand_on();
            if (row_.size() > kMostColumns || csv_get_buffer_size(&parser_) > kMostCellBytes) {
                fail(Fault::Unsupported, "row {} is past the limit of {} cells, or {} bytes in one; save a .npy file",
                     rows_ + 1, kMostColumns, kMostCellBytes);
            }
        }
        csv_fini(&parser_, end_cell, end_row, this);
        hand_on();
    }

private:
    static void end_cell(void* data, size_t size, void* user) {
        static_cast<Splitter*>(user)->row_.emplace_back(trimmed({static_cast<const char*>(data), size}));
    }

    static void end_row(int character, void* user) {
        Splitter& self = *static_cast<Splitter*>(user);
        const bool completes_crlf = character == '\n' && self.last_end_ == '\r' && self.row_.empty();
        self.last_end_ = character;
        if (!completes_crlf) self.complete_.emplace_back().swap(self.row_);
    }

    void hand_on() {
        for (Row& row : complete_) table_.add(row, ++rows_);
        complete_.clear();
    }

    Table& table_;
    csv_parser parser_{};
    Row row_;
    std::vector<Row> complete_;
    size_t rows_ = 0;
    int last_end_ = 0;
};

}  // namespace

Array decode_csv(std::string_view text, const Warn& warn) {
    // Excel starts a file in UTF-8 with a byte order mark.
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    if (text.find('\0') != std::string_view::npos)
        fail(Fault::BadModel, "it is UTF-16, or no text at all; save it as CSV in UTF-8");
    const char separator = find_separator(text);
    Table table(separator, warn);
    Splitter(separator, table).split(text);
    return table.finish();
}

}  // namespace tp::importer
