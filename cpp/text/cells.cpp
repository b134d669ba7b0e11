#include "text/cells.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "support/buffer.hpp"
#include "support/parallel.hpp"
#include "text/bytes.hpp"
#include "text/number.hpp"

namespace phytospec {
namespace {

constexpr size_t kOperationsPerCell = 40;
constexpr size_t kCellsPerTask = 8192;
constexpr size_t kShortCell = 6;  // Bytes. Room that is never touched costs nothing.
constexpr size_t kRowsPerInterruptCheck = 4096;

// Two quotes stand for one, any line end is LF, and what follows the closing quote is kept.
void unquote(std::string_view quoted, std::string& plain) {
  plain.clear();
  for (size_t at = 1; at < quoted.size(); ++at) {
    if (quoted.substr(at, 2) == R"("")") {
      ++at;
    } else if (quoted[at] == '"') {
      plain.append(quoted.substr(at + 1));
      return;
    }
    if (quoted[at] == '\n' && quoted[at - 1] == '\r') continue;
    plain.push_back(quoted[at] == '\r' ? '\n' : quoted[at]);
  }
}

void append_cell(std::string_view cell, char separator, std::string& text) {
  const auto needs_quotes = [&](char c) { return c == separator || c == '"' || c == '\n'; };
  if (std::none_of(cell.begin(), cell.end(), needs_quotes)) {
    text.append(cell);
    return;
  }
  text.push_back('"');
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  text.push_back('"');
}

// Some instruments pad their text with NUL.
bool is_padding(char c) { return c == ' ' || c == '\t' || c == '\0'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace

Cells::Cells(std::string_view text, char separator)
    : text_(text), separator_(separator), next_feed_(find('\n', 0, text.size())) {
  if (text.size() >= std::numeric_limits<uint32_t>::max()) {
    throw std::length_error("The text is too long.");
  }
  cell_ends_.reserve(text.size() / kShortCell);
  for (size_t start = 0; start < text.size();) {
    row_starts_.push_back(start);
    const size_t end = split_row(start);
    first_cells_.push_back(cell_ends_.size());
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
    if (rows() % kRowsPerInterruptCheck == 0) check_interrupt();
  }
}

// `end` if there is none.
size_t Cells::find(char wanted, size_t start, size_t end) const {
  return std::min(text_.substr(0, end).find(wanted, start), end);
}

size_t Cells::after_spaces(size_t at) const {
  while (at < text_.size() && text_[at] == ' ') ++at;
  return at;
}

size_t Cells::end_of_line(size_t at) {
  if (next_feed_ < at) next_feed_ = find('\n', at, text_.size());
  return find('\r', at, next_feed_);
}

size_t Cells::after_quotes(size_t opening) {
  size_t at = opening;
  while (at < text_.size() && text_[at] == '"') {
    const size_t closing = text_.find('"', at + 1);
    ends_in_quotes_ = closing == std::string_view::npos;
    at = ends_in_quotes_ ? text_.size() : closing + 1;
  }
  return at;
}

// Returns where the row ends.
size_t Cells::split_row(size_t start) {
  size_t line_end = end_of_line(start);
  if (line_end == start) return line_end;
  size_t quote = find('"', start, line_end);
  for (size_t at = start; at <= line_end; ++at) {
    if (quote < at) quote = find('"', at, line_end);
    if (quote == line_end && separator_ != ' ') {
      split_plain(at, line_end);
      break;
    }
    at = after_spaces(at);
    if (at == line_end && separator_ == ' ') break;
    at = after_quotes(at);
    if (at > line_end) line_end = end_of_line(at);
    at = find(separator_, at, line_end);
    cell_ends_.push_back(at);
  }
  return line_end;
}

// Without quotes, every separator ends a cell. They are looked for in 64 bytes at a time.
void Cells::split_plain(size_t start, size_t end) {
  size_t at = start;
  for (; at + 64 <= end; at += 64) {
    uint64_t found = 0;
    for (unsigned offset = 0; offset < 64; offset += 8) {
      found |= bytes_equal(eight_bytes(&text_[at + offset]), separator_) << offset;
    }
    for (; found != 0; found &= found - 1) cell_ends_.push_back(at + __builtin_ctzll(found));
  }
  for (; at < end; ++at) {
    if (text_[at] == separator_) cell_ends_.push_back(at);
  }
  cell_ends_.push_back(end);
}

std::string_view Cells::cell(size_t row, size_t column, std::string& scratch) const {
  if (column >= width(row)) return {};
  const size_t index = first_cells_[row] + column;
  const size_t start = after_spaces(column == 0 ? row_starts_[row] : cell_ends_[index - 1] + 1);
  const std::string_view raw(text_.data() + start, cell_ends_[index] - start);
  if (raw.empty() || raw[0] != '"') return raw;
  const auto is_special = [](char c) { return c == '"' || c == '\r'; };
  if (raw.size() > 1 && raw.back() == '"' && std::none_of(&raw[1], &raw.back(), is_special)) {
    return raw.substr(1, raw.size() - 2);
  }
  unquote(raw, scratch);
  return scratch;
}

bool is_filled(const Cells& cells, size_t row) {
  std::string scratch;
  for (size_t column = 0; column < cells.width(row); ++column) {
    if (!trimmed(cells.cell(row, column, scratch)).empty()) return true;
  }
  return false;
}

std::string transposed(const Cells& cells, const std::vector<size_t>& rows,
                       const std::vector<size_t>& columns, char separator) {
  std::string text;
  std::string scratch;
  for (const size_t column : columns) {
    check_interrupt();
    for (size_t at = 0; at < rows.size(); ++at) {
      if (at > 0) text.push_back(separator);
      append_cell(cells.cell(rows[at], column, scratch), separator, text);
    }
    text.push_back('\n');
  }
  return text;
}

void read_numbers(const Cells& cells, const NumberColumns& wanted, double* values, bool* is_text,
                  size_t threads) {
  const size_t rows = cells.rows() - wanted.first_row;
  const size_t width = wanted.columns.size();
  if (width == 0) return;
  const auto is_missing = [&](std::string_view text) {
    return std::find(wanted.missing.begin(), wanted.missing.end(), text) != wanted.missing.end();
  };
  const size_t rows_per_task = divide_up(kCellsPerTask, width);
  threads = threads_worth(threads, rows * width * kOperationsPerCell);
  parallel_each(divide_up(rows, rows_per_task), threads, [&](size_t task) __attribute__((flatten)) {
    std::string scratch;
    const size_t stop = std::min(rows, (task + 1) * rows_per_task);
    for (size_t row = task * rows_per_task; row < stop; ++row) {
      for (size_t at = 0; at < width; ++at) {
        const auto text = trimmed(cells.cell(wanted.first_row + row, wanted.columns[at], scratch));
        const auto number = parse_number(text, wanted.decimal_mark);
        values[(row * width) + at] = number.value_or(std::numeric_limits<double>::quiet_NaN());
        is_text[(row * width) + at] = !number && !is_missing(text);
      }
    }
  });
}

}  // namespace phytospec
