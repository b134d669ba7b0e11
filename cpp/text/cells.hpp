// Where the cells of a delimited text lie, and their numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace phytospec {

// Lines end in LF, CR or both. Quotes work as in Python's csv module with skipinitialspace. If the
// separator is a space, spaces at the end of a line count for nothing. The text must outlive this.
class Cells {
 public:
  Cells(std::string_view text, char separator);

  [[nodiscard]] size_t rows() const { return first_cells_.size() - 1; }
  [[nodiscard]] size_t width(size_t row) const { return first_cells_[row + 1] - first_cells_[row]; }
  // Whether the last cell's quote was never closed.
  [[nodiscard]] bool ends_in_quotes() const { return ends_in_quotes_; }

  // Empty beyond the row's end. A quoted cell may be written out in `scratch`.
  std::string_view cell(size_t row, size_t column, std::string& scratch) const;

 private:
  size_t split_row(size_t start);
  void split_plain(size_t start, size_t end);
  size_t after_quotes(size_t opening);
  size_t end_of_line(size_t at);
  [[nodiscard]] size_t after_spaces(size_t at) const;
  [[nodiscard]] size_t find(char wanted, size_t start, size_t end) const;

  std::string_view text_;
  char separator_;
  bool ends_in_quotes_ = false;
  size_t next_feed_;  // Kept, since a text with only CR would be searched to its end for each line.
  std::vector<uint32_t> row_starts_;      // In the text.
  std::vector<uint32_t> first_cells_{0};  // Each row's, in `cell_ends_`.
  std::vector<uint32_t> cell_ends_;       // In the text.
};

// Whether any cell of the row has more than spaces and tabs.
bool is_filled(const Cells& cells, size_t row);

// Delimited text with a line for each of `columns`, which holds its cells in `rows`.
std::string transposed(const Cells& cells, const std::vector<size_t>& rows,
                       const std::vector<size_t>& columns, char separator);

struct NumberColumns {
  size_t first_row = 0;
  std::vector<size_t> columns;
  char decimal_mark = '.';
  std::vector<std::string> missing;  // The spellings of a missing value.
};

// Fills two arrays of (rows, columns). A cell that is no plain number gives NaN, and unless it is
// missing, it is marked in `is_text`.
void read_numbers(const Cells& cells, const NumberColumns& wanted, double* values, bool* is_text,
                  size_t threads);

}  // namespace phytospec
